#!/usr/bin/python3
"""Runs lit with the given arguments, then prints one last line: `N passed, N failed`."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

NOT_RUN = {"UNSUPPORTED", "EXCLUDED", "SKIPPED"}


def main() -> int:
    with tempfile.TemporaryDirectory() as work:
        report = Path(work) / "report.json"
        status = subprocess.run(["lit", "-sv", "-o", str(report), *sys.argv[1:]], check=False).returncode
        tests = json.loads(report.read_text())["tests"] if report.exists() else []
    codes = [test["code"] for test in tests if test["code"] not in NOT_RUN]
    passed = codes.count("PASS")
    # lit can also fail before any test runs, on a suite that does not parse.
    failed = max(len(codes) - passed, int(status != 0))
    if cut := sum("cut" in test.get("metrics", {}) for test in tests):
        print(f"{cut} compiled at full size and verified at a cut size")
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

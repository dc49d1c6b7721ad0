#!/usr/bin/env python3
"""Runs the tests that `make export-tests` wrote, on a GPU. Those whose chip is not there are skipped."""

import argparse
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PATIENCE_SECONDS = 60


def run(rock_run: Path, test: Path) -> str:
    command = [str(rock_run.absolute()), str(test), "--verify", "--device", "gpu"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=False)
        verdict = "passed" if done.returncode == 0 else "failed"
        if done.returncode and "no GPU to run" in done.stderr:
            verdict = "skipped"
        said = done.stderr.strip()
    except subprocess.TimeoutExpired:
        verdict, said = "failed", f"it has not ended after {PATIENCE_SECONDS} s"
    if verdict != "passed":
        print(f"{verdict.upper()} {test}: {said}", flush=True)
    return verdict


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the folder of rock-run")
    parser.add_argument("--jobs", type=int, default=8)
    options = parser.parse_args()
    tests = sorted(path.parent for path in options.folder.rglob("bound.npy"))
    if not tests or not (options.bin / "rock-run").is_file():
        parser.error(f"{options.bin} holds no rock-run" if tests else f"{options.folder} holds no test")
    with ThreadPoolExecutor(options.jobs) as pool:
        verdicts = Counter(pool.map(lambda test: run(options.bin / "rock-run", test), tests))
    print(f"{verdicts['passed']} passed, {verdicts['failed']} failed, {verdicts['skipped']} skipped")
    return 1 if verdicts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())

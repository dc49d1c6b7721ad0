"""Runs the shell blocks of a page in one shell. Each line of an excerpt must be in the output before it."""

import re
import subprocess
import sys
from pathlib import Path

END = "-- end of block --"


def plain(line: str) -> str:
    """Without what any change to the compiler may renumber."""
    return re.sub(r"(?<=#)(layout|lds)\d+|(?<=%)[\w#:]+", r"\1", " ".join(line.split()))


blocks = re.findall(r"^```(\w+)\n(.*?)^```", Path(sys.argv[1]).read_text(), re.MULTILINE | re.DOTALL)
blocks = [(kind, text) for kind, text in blocks if kind != "python"]  # the PyTorch tests run these
# What starts with `make` or `pip` builds and tests the project, which is what is running this.
commands = [re.sub(r"(?m)^(make|pip) .*", "", text) for kind, text in blocks if kind == "sh"]
script = "set -eo pipefail\n" + "".join(f"{command}\necho '{END}'\n" for command in commands)
done = subprocess.run(
    ["bash", "-c", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
)
if done.returncode or not any(command.strip() for command in commands):
    sys.exit(f"{done.stdout[-2000:]}\nthe page's commands fail, or it has none")

outputs, lines, missing = iter(done.stdout.split(END)), [], []
for kind, text in blocks:
    if kind == "sh":
        lines = [plain(line) for line in next(outputs).splitlines()]
        continue
    for shown in text.splitlines():
        pattern = ".*".join(re.escape(part.strip()) for part in plain(shown).split("..."))
        if not any(re.search(pattern, line) for line in lines):
            missing.append(f"not in the output: {shown}")
sys.exit("\n".join(missing) or None)

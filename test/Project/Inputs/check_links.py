"""Checks that the manual's links lead to files and headings, and that the source files it names exist."""

import re
import sys
from pathlib import Path


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


root, faults = Path(sys.argv[1]), []
for page in map(Path, sys.argv[2:]):
    text = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            faults.append(f"{page.name} links to {name}#{anchor}")
    for name in re.findall(r"`((?!rock-c/)[\w-]+/[\w/-]+\.(?:c|h|cpp|py))`", text):
        if not (root / name).exists():
            faults.append(f"{page.name} names {name}")
sys.exit("\n".join(faults) or None)

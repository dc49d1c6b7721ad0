"""Checks each #include against the order of the folders that docs/extending.md gives."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
order = re.findall(r"(?m)^rock-c support .*", (root / "docs/extending.md").read_text())[0].split()
FORBIDDEN = {
    "simulator": {"layout", "mlir-c"},
    "runtime": {"layout", "llvm-c", "mlir-c"},
    "layout": {"llvm-c", "mlir-c"},
}

faults = []
for rank, folder in enumerate(order):
    home = root / ("capi/include/rock-c" if folder == "rock-c" else folder)
    files = [path for path in home.rglob("*") if path.suffix in (".c", ".h", ".cpp")]
    faults += [] if files else [f"{folder} has no sources"]
    for path in files:
        for used in re.findall(r'#include ["<]([\w-]+)/', path.read_text()):
            if used in order[rank + 1 :] or used in FORBIDDEN.get(folder, ()):
                faults.append(f"{path.relative_to(root)} includes from {used}")
sys.exit("\n".join(faults) or None)

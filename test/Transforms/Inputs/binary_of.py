"""Prints the bytes of the gpu.binary in the MLIR text on standard input."""

import re
import sys

(escaped,) = re.findall(rb'bin = "([^"]*)"', sys.stdin.buffer.read())
sys.stdout.buffer.write(
    re.sub(rb"\\(\\|..)", lambda m: m[1] if m[1] == b"\\" else bytes.fromhex(m[1].decode()), escaped)
)

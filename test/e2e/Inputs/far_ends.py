#!/usr/bin/env python3
"""Checks GEMMs and a KV cache of more than 4 GiB at both their ends.

`compile` needs rock's tools. `run` needs only rock-run and NumPy, so it also works on a bare GPU machine.
Each input repeats a short list of numbers, so that any element of it is known, and memory is shared.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np

ROWS, SIDE, CHECKED_ROWS = (1 << 24) + 1000, 136, 300
HEADS, SLOTS, HEAD, WINDOW = 260, 1 << 16, 128, 200
GEMM = f"-operation gemm -t f16 -m {ROWS} -n {SIDE} -k {SIDE}"
PROBLEMS = {
    "gemm": GEMM,
    "gemm-transposed": f"{GEMM} -transA",
    "cache": f"-operation attention -t f16 -num_heads_q {HEADS} -num_heads_kv {HEADS} -seq_len_q 1 -transK"
    f" -seq_len_k {SLOTS} -head_dim_qk {HEAD} -head_dim_v {HEAD} -softmax_scale 0.03125 -cache_write scatter"
    f" -current_seq_len={SLOTS - 1} -sliding_window_size {WINDOW}",
}


class Pattern:
    """Its length is an odd prime, so an offset that wraps at a power of two finds other numbers."""

    def __init__(self, length: int, scale: int = 1) -> None:
        self.values = np.random.default_rng(length).integers(-3, 4, length) * scale
        self.argument = "--input=" + ",".join(map(str, self.values))

    def at(self, rows: np.ndarray, columns: int, strides: tuple[int, int] | None = None) -> np.ndarray:
        down, across = strides or (columns, 1)
        return self.values[(rows[:, None] * down + np.arange(columns) * across) % len(self.values)].astype(
            float
        )


def ends_of_first_result(command: list[str], columns: int, rows: int) -> np.ndarray:
    """Its first rows and its last ones. The rest only streams past."""
    size = 2 * columns * rows
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        if process.stdout.peek(1):
            np.lib.format.read_magic(process.stdout)
            np.lib.format.read_array_header_1_0(process.stdout)
        first = last = process.stdout.read(size)
        while chunk := process.stdout.read(1 << 24):
            last = (last + chunk[-size:])[-size:]
    if process.returncode:
        sys.exit(f"{command[1]}: rock-run exited with {process.returncode}")
    return np.frombuffer(first + last, np.float16).reshape(2, rows, columns).astype(float)


def gemm(command: list[str], transposed: bool) -> tuple[np.ndarray, np.ndarray]:
    a, b = Pattern(1009), Pattern(61)
    rows = np.r_[:CHECKED_ROWS, ROWS - CHECKED_ROWS : ROWS]
    expected = a.at(rows, SIDE, (1, ROWS) if transposed else None) @ b.at(np.arange(SIDE), SIDE)
    got = ends_of_first_result([*command, a.argument, b.argument, "--output=-"], SIDE, CHECKED_ROWS)
    return got.reshape(expected.shape), expected


def cache(command: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The window is the last slots of each head. The new V is large, so that a lost write shows."""
    q, k, v, new_k, new_v = Pattern(61), Pattern(1009), Pattern(1013), Pattern(67), Pattern(71, 100)
    expected = []
    for head in np.arange(HEADS)[:, None]:
        slots = head * SLOTS + np.arange(SLOTS - 1 - WINDOW, SLOTS - 1)
        keys, values = (
            np.vstack([old.at(slots, HEAD), new.at(head, HEAD)]) for old, new in ((k, new_k), (v, new_v))
        )
        weights = np.exp(keys @ q.at(head, HEAD)[0] / 32)
        expected.append(weights @ values / weights.sum())
    inputs = [q.argument, k.argument, v.argument, f"--input={SLOTS - 1}", new_k.argument, new_v.argument]
    outputs = ["--output=-", "--output=/dev/null", "--output=/dev/null"]
    return ends_of_first_result([*command, *inputs, *outputs], HEAD, HEADS)[0], np.array(expected)


def is_right(name: str, options: argparse.Namespace) -> bool:
    command = [str(options.bin / "rock-run"), str(options.folder / name)]
    if name == "cache":
        got, expected = cache(command)
    else:
        got, expected = gemm(command + ["--sample=64"] * options.sample, name.endswith("transposed"))
    error = (np.abs(got - expected) / np.abs(expected).max(-1, keepdims=True)).max()
    print(f"{name}: {'right' if error <= 4e-3 else 'WRONG'}, off by {error:.1e} of a row's largest value")
    return bool(error <= 4e-3)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["compile", "run"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the folder of rock's tools")
    parser.add_argument("--arch", default="gfx950")
    parser.add_argument(
        "--sample", action="store_true", help="simulate only a GEMM's first and last workgroups"
    )
    options = parser.parse_args()
    if options.step == "run":
        verdicts = [is_right(name, options) for name in PROBLEMS]
        return 0 if all(verdicts) else 1
    for name, flags in PROBLEMS.items():
        graph = subprocess.check_output([options.bin / "rock-gen", "-arch", options.arch, *flags.split()])
        subprocess.run(
            [options.bin / "rock-compile", "-", "-o", options.folder / name], input=graph, check=True
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())

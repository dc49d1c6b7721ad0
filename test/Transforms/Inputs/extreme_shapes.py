"""Lowers seeded modules of row kernels and products whose extents are spread from 1 to millions."""

import argparse
import math
import subprocess
import sys
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parents[3] / "bench" / "cliffs"))

from report import given
from tosa import Function

CHIPS = ["gfx950", "sm_90a", "gfx1100", "gfx942", "gfx1201", "gfx90a"]
FUNCTIONS = 25
MOST_ELEMENTS = 1 << 26


def extent(dice):
    any_size = int(2 ** dice.uniform(0, 21))
    round_size = dice.choice([1, 3, 5]) << dice.randrange(18)
    return dice.choice([dice.randint(1, 8), any_size, round_size, any_size // 64 * 64 + 64])


def extents(dice, count):
    while math.prod(shape := [extent(dice) for _ in range(count)]) > MOST_ELEMENTS:
        pass
    return shape


def tensor(dice, f, element, shape):
    """Half of them are transposed views."""
    rank = len(shape)
    order = dice.choice([range(rank), dice.sample(range(rank), rank)])
    stored = [shape[list(order).index(axis)] for axis in range(rank)]
    return given(f, element, *stored).transpose(*order)


def rows(dice, f, element):
    x = tensor(dice, f, element, extents(dice, dice.choice([2, 2, 3])))
    axis = dice.randrange(len(x.shape))
    kinds = [
        lambda: x + 1,
        lambda: x.reduce("sum", [axis]),
        lambda: x - x.reduce("max", [axis]),
        lambda: (x * tensor(dice, f, element, x.shape)).softmax(axis),
        lambda: x * ((x - x.mean([axis])) * (x - x.mean([axis]))).mean([axis]).unary("rsqrt"),
        lambda: x.scan(axis),
        lambda: x.top_k(min(x.shape[axis], dice.choice([1, 8, 50])), axis)[0],
    ]
    return dice.choice(kinds)()


def products(dice, f, element):
    g, m, n, k = extents(dice, 4) if dice.random() < 0.3 else (1, *extents(dice, 3))
    y = tensor(dice, f, element, (g, m, k)).matmul(tensor(dice, f, element, (g, k, n)))
    values = (g, n, dice.choice([1, 3, 64, 200]))
    kinds = [
        lambda: y,
        lambda: y - y.reduce("max", [dice.choice([1, 2])]),
        lambda: y.matmul(tensor(dice, f, element, values)),
        lambda: y.softmax(2).matmul(tensor(dice, f, element, values)),
    ]
    return dice.choice(kinds)()


def function_text(dice, number):
    f = Function()
    result = dice.choice([rows, rows, products])(dice, f, dice.choice(["f16", "bf16", "f32"]))
    return f.text(result).replace("@main", f"@f{number}")


def complaint(text, chip):
    command = ["rock-opt", f"--rock-pipeline=arch={chip} until=blockwise", "-o", "/dev/null"]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    return f"status {done.returncode} on {chip}: {done.stderr[:300]}\n{text}" if done.returncode else ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, required=True)
    options = parser.parse_args()
    failed = False
    for seed in range(options.first, options.first + options.count):
        dice, chip = Random(seed), CHIPS[seed % len(CHIPS)]
        functions = [function_text(dice, number) for number in range(FUNCTIONS)]
        if complaint("\n".join(functions), chip):
            failed = True
            print(f"seed {seed} fails:", *(complaint(text, chip) for text in functions), sep="", flush=True)
    return failed


sys.exit(main())

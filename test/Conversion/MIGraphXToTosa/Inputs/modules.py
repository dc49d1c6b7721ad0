"""Makes seeded modules of the migraphx dialect, runs them, and compares the whole storage with numpy's.

Each op is written down and computed in one place. Numbers are small and whole, so most results are exact.
"""

import argparse
import itertools
import math
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

KINDS = {"f32": np.float32, "f16": np.float16, "si8": np.int8, "ui8": np.uint8, "si32": np.int32}
FLOATS = ["f32", "f16"]


def row_major(lengths):
    return [math.prod(lengths[axis + 1 :]) for axis in range(len(lengths))]


def places(lengths, strides):
    return np.tensordot(strides, np.indices(lengths), 1)


@dataclass
class Value:
    name: str
    array: np.ndarray
    kind: str
    strides: list

    @property
    def type(self):
        lengths, strides = ("x".join(map(str, numbers)) for numbers in (self.array.shape, self.strides))
        return f"!migraphx.shaped<{lengths}x{self.kind}, {strides}>"


def names_and_types(values):
    return ", ".join(x.name for x in values), ", ".join(x.type for x in values)


@dataclass
class Line:
    result: Value
    op: str
    operands: list
    fields: str

    @property
    def text(self):
        names, types = names_and_types(self.operands)
        signature = f"{types} {'to' if self.op == 'convert' else '->'} {self.result.type}"
        return f"{self.result.name} = migraphx.{self.op} {names} {{{self.fields}}} : {signature}"


class Module:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.arguments, self.storages, self.lines = [], [], []

    def strides(self, lengths, may_repeat=False):
        order = list(range(len(lengths)))
        if self.random.random() < 0.6:
            self.random.shuffle(order)
        has_gaps = self.random.random() < 0.4
        strides, step = [0] * len(lengths), 1
        for axis in reversed(order):
            if not may_repeat or self.random.random() < 0.9:
                strides[axis] = step
                step *= lengths[axis] + (self.random.randint(0, 3) if has_gaps else 0)
        return strides

    def argument(self, lengths, kind, choices=None):
        strides = self.strides(lengths, may_repeat=True)
        at = places(lengths, strides)
        if choices is None:
            choices = {"si8": range(-128, 128), "ui8": range(256)}.get(kind, range(-2, 3))
        storage = self.numbers.choice(choices, at.max() + 1).astype(KINDS[kind])
        self.storages.append(storage)
        self.arguments.append(Value(f"%arg{len(self.arguments)}", storage[at].astype(float), kind, strides))
        return self.arguments[-1]

    def op(self, name, operands, array, kind=None, **attributes):
        kind = kind or operands[0].kind
        array = np.asarray(array).astype(KINDS[kind]).astype(float)
        result = Value(f"%{len(self.lines)}", array, kind, row_major(array.shape))
        fields = ", ".join(f"{key} = {value}" for key, value in attributes.items())
        self.lines.append(Line(result, name, operands, fields))
        return result

    def text(self, results):
        names, types = names_and_types(results)
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self.arguments)
        body = "".join(f"  {line.text}\n" for line in self.lines)
        return f"func.func @main({arguments}) -> ({types}) {{\n{body}  return {names} : {types}\n}}\n"

    def lengths(self, count, most):
        return [self.random.randint(1, most) for _ in range(count)]


def dot(m):
    kind = m.random.choice([*FLOATS, "si8"])
    batch, (rows, depth, columns) = m.lengths(m.random.randint(0, 2), 3), m.lengths(3, 70)
    a, b = m.argument([*batch, rows, depth], kind), m.argument([*batch, depth, columns], kind)
    if kind == "si8":
        return m.op("quant_dot", [a, b], a.array @ b.array, "si32")
    return m.op("dot", [a, b], a.array @ b.array)


def convolution(m):
    """Both directions pair the same elements of a wide image and a narrow one."""
    is_backwards, sides = m.random.random() < 0.4, m.random.randint(1, 3)
    kind = m.random.choice(FLOATS if is_backwards else [*FLOATS, "si8"])
    batch, groups = m.lengths(2, 3)
    wide_channels, narrow_channels = m.lengths(2, 6)
    taps, stride, dilation = (m.lengths(sides, 3) for _ in range(3))
    narrow = [length + 4 for length in m.lengths(sides, 4)]
    padding = [m.random.randint(0, 2) for _ in range(2 * sides)]
    rest = [0 if is_backwards else m.random.randrange(step) for step in stride]
    wide = [
        (narrow[i] - 1) * stride[i] + (taps[i] - 1) * dilation[i] + 1 + rest[i] - sum(padding[i::sides])
        for i in range(sides)
    ]
    shapes = [[batch, groups * wide_channels, *wide], [batch, groups * narrow_channels, *narrow]]
    x = m.argument(shapes[is_backwards], kind)
    filters = m.argument([groups * narrow_channels, wide_channels, *taps], kind)
    y = np.zeros(shapes[not is_backwards])
    for tap, inner in itertools.product(np.ndindex(*taps), np.ndindex(*narrow)):
        outer = [inner[i] * stride[i] + tap[i] * dilation[i] - padding[i] for i in range(sides)]
        if all(0 <= at < length for at, length in zip(outer, wide, strict=True)):
            source, target = (inner, outer) if is_backwards else (outer, inner)
            matrices = filters.array[..., *tap].reshape(groups, narrow_channels, wide_channels)
            formula = "gkc,ngk->ngc" if is_backwards else "gkc,ngc->ngk"
            terms = np.einsum(formula, matrices, x.array[..., *source].reshape(batch, groups, -1))
            y[..., *target] += terms.reshape(batch, -1)
    name = "backwards_data_convolution" if is_backwards else "convolution"
    geometry = {"padding": padding, "stride": stride, "dilation": dilation, "group": groups}
    if kind == "si8":
        return m.op("quant_convolution", [x, filters], y, "si32", **geometry)
    return m.op(name, [x, filters], y, **geometry)


def nibbles(m):
    kind = m.random.choice(["si8", "ui8"])
    packed = m.argument(m.lengths(m.random.randint(1, 3), 9), kind)
    whole = packed.array.astype(int)
    low = (whole + 8) % 16 - 8 if kind == "si8" else whole % 16
    both = np.stack([low, whole >> 4], -1).reshape(*whole.shape[:-1], -1)
    x = m.op("unpack", [packed], both, axis=both.ndim - 1)
    scale, zero = m.argument(both.shape, m.random.choice(FLOATS), [0.5, 1, 2]), m.argument(both.shape, kind)
    return m.op("dequantizelinear", [x, scale, zero], (both - zero.array) * scale.array, scale.kind)


def transpose(m, x):
    order = m.random.sample(range(x.array.ndim), x.array.ndim)
    return m.op("transpose", [x], x.array.transpose(order), permutation=order)


def cut(m, x):
    axis = m.random.randrange(x.array.ndim)
    start, end = sorted(m.random.sample(range(x.array.shape[axis] + 1), 2))
    return m.op("slice", [x], x.array.take(range(start, end), axis), axes=[axis], starts=[start], ends=[end])


def flatten(m, x):
    y = x.array.reshape(x.array.shape[0], -1)
    return m.op("reshape", [x], y, dims=list(y.shape))


def add_bias(m, x):
    axis, lengths = m.random.randrange(x.array.ndim), list(x.array.shape)
    bias = m.argument([lengths[axis]], x.kind)
    placed = bias.array.reshape([-1] + [1] * (len(lengths) - axis - 1))
    wide = m.op("broadcast", [bias], np.broadcast_to(placed, lengths), axis=axis, out_lens=lengths)
    return m.op("add", [x, wide], x.array + wide.array)


def choose(m, x):
    other = m.argument(x.array.shape, x.kind)
    is_greater = m.op("greater", [x, other], x.array > other.array)
    condition = m.op("convert", [is_greater], is_greater.array, "si8", target_type=0)
    return m.op("where", [condition, other, x], np.where(condition.array, other.array, x.array), x.kind)


def relu(m, x):
    return m.op("relu", [x], np.maximum(x.array, 0))


def largest(m, x):
    axis = m.random.randrange(x.array.ndim)
    return m.op("reduce_max", [x], x.array.max(axis, keepdims=True), axes=[axis])


def below_largest(m, x):
    top, lengths = largest(m, x), list(x.array.shape)
    wide = m.op("multibroadcast", [top], np.broadcast_to(top.array, lengths), out_lens=lengths)
    return m.op("sub", [x, wide], x.array - wide.array)


def in_f32(m, x):
    return x if x.kind == "f32" else m.op("convert", [x], x.array, "f32")


def small(m, x):
    """So that sums of it are exact."""
    x = in_f32(m, x)
    low, high = (m.argument(x.array.shape, "f32", [bound]) for bound in (-9, 9))
    return m.op("clip", [x, low, high], np.clip(x.array, -9, 9))


def sum_groups(m, x):
    """Over a run of axes, of which the first may be cut in two."""
    x = small(m, x)
    first, end = sorted(m.random.sample(range(x.array.ndim + 1), 2))
    lengths = x.array.shape
    groups = m.random.choice([n for n in range(1, lengths[first] + 1) if lengths[first] % n == 0])
    y = x.array.reshape(*lengths[:first], groups, -1, *lengths[end:])
    x = m.op("reshape", [x], y, dims=list(y.shape))
    return m.op("reduce_sum", [x], y.sum(first + 1, keepdims=True), axes=[first + 1])


def multiply_again(m, x):
    x = small(m, flatten(m, x))
    weights = m.argument([x.array.shape[1], m.random.choice([3, 40, 300])], "f32")
    return m.op("dot", [x, weights], x.array @ weights.array)


def saturated(array, kind):
    return np.clip(array, np.iinfo(KINDS[kind]).min, np.iinfo(KINDS[kind]).max)


def quantize(m, x):
    kind = m.random.choice(["si8", "ui8"])
    scale, zero = m.argument(x.array.shape, "f32", [0.25, 2, 4]), m.argument(x.array.shape, kind)
    y = saturated(np.rint(x.array / scale.array) + zero.array, kind)
    return m.op("quantizelinear", [x, scale, zero], y, kind)


def divide_and_truncate(m, x):
    kind = m.random.choice(["si8", "ui8", "si32"])
    divisor = m.argument(x.array.shape, x.kind, [1, 2, -4])
    y = m.op("div", [x, divisor], x.array / divisor.array)
    return m.op("convert", [y], saturated(np.trunc(y.array), kind), kind)


def make(seed):
    m = Module(seed)
    sources = [dot, dot, convolution, convolution, nibbles]
    values = [m.random.choice(sources)(m)]
    steps = [transpose, cut, flatten, add_bias, choose, relu]
    steps += [largest, below_largest, sum_groups, multiply_again]
    for step in m.random.sample(steps, m.random.randint(0, 3)):
        values.append(step(m, values[-1]))
    if m.random.random() < 0.4:
        values.append(m.random.choice([quantize, divide_and_truncate])(m, values[-1]))
    results = [values[-1]]
    if m.random.random() < 0.3:
        results.append(m.random.choice(values))
    if m.random.random() < 0.1:
        results.append(m.random.choice(sources)(m))
    for x in results:
        x.strides = m.strides(x.array.shape)
    return m, results


def storage_of(result, is_backwards):
    at = places(result.array.shape, result.strides)
    storage = np.zeros(at.max() + 1)
    storage[at] = result.array[..., ::-1] if is_backwards else result.array
    return storage


def agrees(seed, options, folder):
    m, results = make(seed)
    (folder / "module.mlir").write_text(m.text(results))
    outputs = [folder / f"result{i}.npy" for i in range(len(results))]
    files = [word for path in outputs for word in ("--output", path)]
    for i, storage in enumerate(m.storages):
        np.save(folder / f"{i}.npy", storage)
        files += ["--input", folder / f"{i}.npy"]
    flags = ["--arch", options.arch] + ["--one-kernel"] * options.one_kernel
    subprocess.run(["rock-compile", folder / "module.mlir", *flags, "-o", folder / "out"], check=True)
    subprocess.run(["rock-run", folder / "out", *files], check=True, stderr=subprocess.DEVNULL)
    return all(
        np.array_equal(np.load(path), storage_of(result, options.wrong_oracle))
        for path, result in zip(outputs, results, strict=True)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arch", default="gfx950")
    parser.add_argument("--one-kernel", action="store_true")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--wrong-oracle", action="store_true", help="expect the last axis backwards")
    options = parser.parse_args()
    failed = 0
    for seed in range(options.first, options.first + options.count):
        with tempfile.TemporaryDirectory() as folder:
            if not agrees(seed, options, Path(folder)):
                failed += 1
                print(f"seed {seed} differs:\n{Path(folder, 'module.mlir').read_text()}")
    print(f"{options.count - failed} agree, {failed} differ")
    return failed > 0


sys.exit(main())

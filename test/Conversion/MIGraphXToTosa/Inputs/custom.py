"""Runs rocMLIR's tosa.custom ops, and compares them with numpy."""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

NAMES = {"int8": "i8", "int16": "i16", "int32": "i32", "float16": "f16", "float32": "f32"}
numbers = np.random.default_rng(1)


def tensor_type(array):
    return f"tensor<{'x'.join(map(str, array.shape))}x{NAMES[array.dtype.name]}>"


def check(name, operands, wanted, attributes="", zero_points=0):
    names, types = [f"%x{i}" for i in range(len(operands))], list(map(tensor_type, operands))
    arguments = ", ".join(f"{x}: {kind}" for x, kind in zip(names, types, strict=True))
    fields = f'domain_name = "rocmlir", implementation_attrs = "", operator_name = "{name}"{attributes}'
    result, zero = tensor_type(wanted), "tensor<1xf16>"
    names, types = names + ["%zero"] * zero_points, types + [zero] * zero_points
    text = f"""func.func @main({arguments}) -> {result} {{
      %zero = "tosa.const"() {{values = dense<0.0> : {zero}}} : () -> {zero}
      %y = tosa.custom {", ".join(names)} {{{fields}}} : ({", ".join(types)}) -> {result}
      return %y : {result}
    }}"""
    with tempfile.TemporaryDirectory() as folder:
        files = ["--output", Path(folder, "y.npy")]
        for i, x in enumerate(operands):
            np.save(Path(folder, f"{i}.npy"), x)
            files += ["--input", Path(folder, f"{i}.npy")]
        subprocess.run(["rock-run", "-", "--verify", *files], input=text, text=True, check=True)
        if not np.array_equal(np.load(Path(folder, "y.npy")), wanted):
            sys.exit(f"this differs:\n{text}")


def check_unsigned(signed, unsigned):
    most = np.iinfo(unsigned).max
    x, y = numbers.integers(1, most, (2, 64), unsigned, endpoint=True)
    y[::2] = y[::2] % 7 + 1
    for kind in (np.float32, np.int32, np.int16):
        check("unsigned_cast", [x.view(signed)], x.astype(kind))
    reals = np.array([-3, -0.5, 0.9, 1.5, 2.5, 200.7, 3e9, 1e20], np.float32)
    check("unsigned_cast", [reals], np.clip(reals.astype(float), 0, most).astype(unsigned).view(signed))
    check("unsigned_div", [x.view(signed), y.view(signed)], (x // y).view(signed))
    check("unsigned_max", [x.view(signed), y.view(signed)], np.maximum(x, y).view(signed))


def check_backward_data(stride, dilation, pad, out_pad):
    groups, taken, given, sides = 2, 8, 12, len(stride)
    image = numbers.integers(-3, 4, (2, *[4] * sides, groups, taken))
    filters = numbers.integers(-3, 4, (groups, taken, *[3] * sides, given))
    margins = np.subtract(out_pad, pad).reshape(sides, 2)
    lengths = 3 * np.array(stride) + 2 * np.array(dilation) + 1 + margins.sum(1)
    bias = numbers.integers(-3, 4, groups * given)
    y = np.zeros((2, *lengths, groups * given)) + bias
    for at, tap in itertools.product(np.ndindex(*[4] * sides), np.ndindex(*[3] * sides)):
        to = np.multiply(at, stride) + np.multiply(tap, dilation) + margins[:, 0]
        if all(to >= 0) and all(to < lengths):
            y[:, *to] += np.einsum("ngk,gkc->ngc", image[:, *at], filters[:, :, *tap]).reshape(2, -1)
    lists = {"stride": stride, "dilation": dilation, "pad": pad, "out_pad": out_pad}
    attributes = "".join(f", {key} = array<i64: {str(value)[1:-1]}>" for key, value in lists.items())
    attributes += f", acc_type = f32, group = {groups}"
    operands = [image.reshape(*image.shape[:-2], -1), filters.reshape(-1, *filters.shape[2:]), bias]
    operands = [x.astype(np.float16) for x in operands]
    check("conv_bwd_data", operands, y.astype(np.float16), attributes, zero_points=2)


check_unsigned(np.int8, np.uint8)
check_unsigned(np.int32, np.uint32)
check_backward_data([2, 5], [1, 3], [1, 0, 4, 2], [0, 1, 1, 0])
check_backward_data([4, 1, 6], [6, 2, 4], [3, 0, 1, 1, 0, 0], [0] * 6)

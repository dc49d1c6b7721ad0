"""Runs a function in eager PyTorch and through rock, and compares all that a caller can see."""

import copy
import subprocess
import sys
from pathlib import Path

import rockc
import torch
from torch.utils._pytree import tree_leaves

# Relative and absolute. Integers and booleans are exact.
TOLERANCES = {
    torch.float64: (1e-12, 1e-12),
    torch.float32: (2e-5, 2e-5),
    torch.float16: (4e-3, 4e-3),
    torch.bfloat16: (2.5e-2, 2.5e-2),
}


def compiled(function, options=(), **keywords):
    return torch.compile(function, backend="rock", options={"check": True, **dict(options)}, **keywords)


def layouts(tensors):
    """Each tensor's strides, and where it lies in the memory of the first that shares it."""
    starts, found = {}, []
    for x in tensors:
        if x.numel():
            owner, start = starts.setdefault(x.untyped_storage().data_ptr(), (len(found), x.data_ptr()))
            strides = [stride for extent, stride in zip(x.shape, x.stride(), strict=True) if extent > 1]
            found.append((strides, owner, x.data_ptr() - start))
    return found


def assert_same(got, wanted, tolerance=None):
    got, wanted = ([x for x in tree_leaves(tree) if isinstance(x, torch.Tensor)] for tree in (got, wanted))
    assert wanted
    for have, want in zip(got, wanted, strict=True):
        relative, absolute = tolerance or TOLERANCES.get(want.dtype, (0, 0))
        if not want.is_floating_point():
            relative = absolute = 0
        torch.testing.assert_close(have, want, rtol=relative, atol=absolute, equal_nan=True)
    assert layouts(got) == layouts(wanted)


def check(function, *inputs, fallbacks=(), tolerance=None, options=(), fullgraph=True):
    """The inputs are compared too, as the function leaves them. Returns the last compile's record."""
    earlier, twins = len(rockc.graphs()), copy.deepcopy(inputs)
    with torch.no_grad():
        wanted = function(*twins)
        got = compiled(function, options, fullgraph=fullgraph)(*inputs)
    assert_same((inputs, got), (twins, wanted), tolerance)
    records = rockc.graphs()[earlier:]
    assert sorted({op for record in records for op in record.fallbacks}) == sorted(fallbacks)
    return records[-1]


def kernels(record, kind):
    return sum(name.startswith(f"{kind}_") for name in record.launches)


def run_python(*arguments, environment=None):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=Path(__file__).parent,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done

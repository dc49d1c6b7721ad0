"""Runs one op on given arrays, for the tests whose reference is numpy."""

import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def tensor(array: NDArray[Any], element: str) -> str:
    return f"tensor<{'x'.join(map(str, array.shape))}x{element}>"


def simulate(folder: Path, graph: str, *inputs: NDArray[Any], arch: str = "gfx950") -> NDArray[Any]:
    folder.mkdir(parents=True, exist_ok=True)
    bundle, result = str(folder / "bundle"), str(folder / "result.npy")
    subprocess.run(["rock-compile", "-", "--arch", arch, "-o", bundle], input=graph, text=True, check=True)
    command = ["rock-run", bundle, "--output", result]
    for position, array in enumerate(inputs):
        np.save(folder / f"{position}.npy", array)
        command += ["--input", str(folder / f"{position}.npy")]
    subprocess.run(command, check=True)
    return np.asarray(np.load(result))


def cast(folder: Path, x: NDArray[Any], source: str, target: str, arch: str = "gfx950") -> NDArray[Any]:
    before, after = tensor(x, source), tensor(x, target)
    graph = f"""func.func @main(%x: {before}) -> {after} {{
      %y = tosa.cast %x : ({before}) -> {after}
      return %y : {after}
    }}"""
    return simulate(folder, graph, x, arch=arch)

"""Runs one of Arm's tests through rock, and has Arm's reference model and verifier judge the result."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cases import PACKAGE
from tosa_tools.tosa_serializer.numpy_utils import TOSA_DTYPE_MAPPING, dtype_str_to_val, load_npy, save_npy

ARMS = PACKAGE / "bin"
UNPREDICTABLE = 1  # the reference model's exit status

# MLIR's element types: Arm's name, and the type in which rock-run takes and gives them.
ELEMENTS: dict[str, tuple[str, type]] = {
    "i1": ("BOOL", np.bool_),
    "i4": ("INT4", np.int8),
    "i8": ("INT8", np.int8),
    "i16": ("INT16", np.int16),
    "i32": ("INT32", np.int32),
    "i48": ("INT48", np.int64),
    "i64": ("INT64", np.int64),
    "f16": ("FP16", np.float16),
    "bf16": ("BF16", np.float32),
    "f32": ("FP32", np.float32),
    "f8E4M3FN": ("FP8E4M3", np.float32),
    "f8E5M2": ("FP8E5M2", np.float32),
    "f8E8M0FNU": ("FP8UE8M0", np.float32),
    "f6E2M3FN": ("FP6E2M3", np.float32),
    "f6E3M2FN": ("FP6E3M2", np.float32),
    "f4E2M1FN": ("FP4E2M1", np.float32),
}


class Failure(Exception):
    """The message names the step, and has what it said."""


class Unpredictable(Exception):
    """TOSA defines no result for these inputs."""


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]
    element: str


def call(step: str, *command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == UNPREDICTABLE and step == "the reference model":
        raise Unpredictable
    if done.returncode:
        raise Failure(f"{step}: {(done.stderr + done.stdout).strip()}")
    return done.stdout


def signature(graph: str) -> list[list[Tensor]]:
    """The arguments, then the results."""
    sides = re.findall(r"function_type = \((.*?)\) -> (.*?), (?:res_attrs|sym_name)", graph)[0]
    return [
        [
            Tensor(tuple(map(int, extents.split("x")[:-1])), element)
            for extents, element in re.findall(r"tensor<((?:\d+x)*)(\w+)>", side)
        ]
        for side in sides
    ]


def to_rock(path: Path, tensor: Tensor) -> Path:
    arms_name, numpy_type = ELEMENTS[tensor.element]
    converted = path.with_name(f"rock-{path.name}")
    np.save(converted, load_npy(str(path), arms_name).astype(numpy_type).reshape(tensor.shape))
    return converted


def to_arm(path: Path, tensor: Tensor) -> Path:
    arms_name = ELEMENTS[tensor.element][0]
    converted = path.with_name(f"arm-{path.name}")
    values = np.load(path)
    if values.dtype.kind != "f":  # integers travel alike on both sides
        return path
    native = TOSA_DTYPE_MAPPING[dtype_str_to_val(arms_name)]["compute_dtype"]
    save_npy(str(converted), values.astype(native), arms_name)
    return converted


def run_rock(folder: Path, description: dict[str, list[str]], tools: Path, arch: str) -> list[Path]:
    graph, bundle = folder / "graph.mlir", folder / "bundle"
    call(
        "the translator",
        ARMS / "tosa-translate",
        "--deserialize",
        "--mlir-print-op-generic",
        folder / "test.tosa",
        "-o",
        graph,
    )
    call("rock-compile", tools / "rock-compile", graph, "--arch", arch, "-o", bundle)
    arguments, results = signature(graph.read_text())
    inputs = [
        to_rock(folder / name, tensor)
        for name, tensor in zip(description["ifm_file"], arguments, strict=True)
    ]
    outputs = [folder / f"result-{i}.npy" for i in range(len(results))]
    call(
        "rock-run",
        tools / "rock-run",
        bundle,
        *(f"--input={x}" for x in inputs),
        *(f"--output={x}" for x in outputs),
    )
    return [to_arm(path, tensor) for path, tensor in zip(outputs, results, strict=True)]


def judge(folder: Path, tools: Path, arch: str) -> None:
    path = folder / "desc.json"
    description = json.loads(path.read_text())
    call(
        "the reference model",
        ARMS / "tosa_reference_model",
        "--operator_fbs",
        ARMS / "tosa.fbs",
        "--test_desc",
        path,
        "--precise_mode=1",
    )
    results = run_rock(folder, description, tools, arch)
    expected = [folder / name for name in description["ofm_file"]]
    files = {"imp": results, "ref": expected}
    if description["test_requirements"].get("bounds_file_required"):
        files["bnd"] = [x.with_name(f"bounds_{x.name}") for x in expected]
    # An operator has one result, or elements and their scales, which are judged together.
    flags = [f"--{role}_result_file={','.join(map(str, paths))}" for role, paths in files.items()]
    call(
        "the verifier",
        ARMS / "tosa_verify",
        "--test_desc",
        path,
        "--ofm_name",
        description["ofm_name"][0],
        *flags,
    )

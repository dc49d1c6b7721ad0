"""Binds a rock program to PyTorch's tensors."""

from collections.abc import Sequence

import torch
from rock_runtime import Program

DTYPES = {
    "i1": torch.bool,
    "i8": torch.int8,
    "ui8": torch.uint8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "f8E4M3FN": torch.float8_e4m3fn,
    "f8E5M2": torch.float8_e5m2,
}


def bind(program: Program, inputs: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    """Returns the tensors that each launch will fill. Keep them and the inputs for as long as it may run."""
    tensors = {}
    for position, (buffer, tensor) in enumerate(zip(program.inputs, inputs, strict=True)):
        wanted = (DTYPES[buffer.element_type], buffer.shape)
        if (tensor.dtype, tuple(tensor.shape)) != wanted or not tensor.is_cuda or not tensor.is_contiguous():
            raise ValueError(f"input {position} must be a contiguous tensor on the GPU, of {wanted}")
        tensors[buffer] = tensor
    for buffer in program.outputs:
        if buffer not in tensors:  # else it is updated in place
            tensors[buffer] = torch.empty(buffer.shape, dtype=DTYPES[buffer.element_type], device="cuda")
    outputs = [tensors[buffer] for buffer in program.outputs]
    program.bind([tensor.data_ptr() for tensor in inputs], [tensor.data_ptr() for tensor in outputs])
    return outputs


def launch(program: Program) -> None:
    """On PyTorch's current stream, so in order with its own work, and inside torch.cuda.graph too."""
    program.launch(torch.cuda.current_stream().cuda_stream)

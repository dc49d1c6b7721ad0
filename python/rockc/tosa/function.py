"""The text of one function, and how types and constants are spelled in it."""

import ctypes
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import torch

Number: TypeAlias = bool | int | float
Shape: TypeAlias = tuple[int, ...]

MAX_RANK = 16
ELEMENT_TYPES = {
    torch.bool: "i1",
    torch.uint8: "ui8",
    torch.int8: "i8",
    torch.int16: "i16",
    torch.int32: "i32",
    torch.int64: "i64",
    torch.float8_e4m3fn: "f8E4M3FN",
    torch.float8_e4m3fnuz: "f8E4M3FNUZ",
    torch.float8_e5m2: "f8E5M2",
    torch.float8_e5m2fnuz: "f8E5M2FNUZ",
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float32: "f32",
    torch.float64: "f64",
}


class Unsupported(Exception):
    """rock cannot compute this as PyTorch does. The message says why."""


def tensor_type(shape: Shape, dtype: torch.dtype) -> str:
    if dtype not in ELEMENT_TYPES:
        raise Unsupported(f"rock has no {dtype}")
    if len(shape) > MAX_RANK:
        raise Unsupported(f"it needs more than {MAX_RANK} dimensions")
    if 0 in shape:
        raise Unsupported("it computes from a tensor of no elements")
    return f"tensor<{''.join(f'{extent}x' for extent in shape)}{ELEMENT_TYPES[dtype]}>"


def array(element: str, numbers: Sequence[int]) -> str:
    return f"array<{element}: {', '.join(map(str, numbers))}>" if numbers else f"array<{element}>"


def elements(tensor: torch.Tensor) -> str:
    """A tensor's contents, to the bit."""
    data = tensor.detach().cpu().contiguous()
    if data.dtype == torch.bool:  # whose bytes MLIR packs
        return f"dense<{str(data.tolist()).lower()}>"
    return f'dense<"0x{ctypes.string_at(data.data_ptr(), data.nbytes).hex()}">'


@functools.lru_cache(maxsize=1024)
def splat(number: Number, spelling: str, dtype: torch.dtype) -> str:
    """The number as PyTorch rounds or wraps it. `spelling` keeps 0.0 and -0.0 apart in the cache."""
    exact = torch.float64 if isinstance(number, float) else torch.int64
    return elements(torch.tensor(number, dtype=exact, device="cpu").to(dtype))


class Function:
    def __init__(self, name: str = "main") -> None:
        self.name = name
        self.arguments: list[str] = []  # their types
        self.names: dict[str, str] = {}  # by the text of its op, so that equal values are written once

    def add_argument(self, type_: str) -> str:
        self.arguments.append(type_)
        return f"%arg{len(self.arguments) - 1}"

    def add(self, op: str) -> str:
        return self.names.setdefault(op, f"%{len(self.names)}")

    def lines(self, results: Sequence[tuple[str, str]], updates: Mapping[int, int]) -> Iterator[str]:
        """`results` are names and types. `updates` gives, by result, the argument that it overwrites."""
        arguments = ", ".join(f"%arg{position}: {type_}" for position, type_ in enumerate(self.arguments))
        types = [type_ for _, type_ in results]
        declared = [
            f"{type_} {{rock.alias_arg = {updates[position]}}}" if position in updates else type_
            for position, type_ in enumerate(types)
        ]
        yield f'func.func @"{self.name}"({arguments}) -> ({", ".join(declared)}) {{\n'
        for op, name in self.names.items():
            yield f"  {name} = {op}\n"
        yield f'  "func.return"({", ".join(name for name, _ in results)}) : ({", ".join(types)}) -> ()\n}}\n'

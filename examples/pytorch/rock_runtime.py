"""rock-c/Runtime.h through ctypes. Pointers and streams are plain integers, as PyTorch gives them."""

import ctypes
import os
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any, NamedTuple, Self


class RockError(Exception):
    """The runtime refused a call."""


class Buffer(NamedTuple):
    index_in_bundle: int
    element_type: str
    shape: tuple[int, ...]


class BufferInfo(ctypes.Structure):
    _fields_ = (
        ("element_type", c_char_p),
        ("rank", c_int),
        ("shape", POINTER(c_int64)),
        ("bytes", c_size_t),
        ("data", c_void_p),
    )


class EntryInfo(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("num_inputs", c_int),
        ("num_outputs", c_int),
        ("num_launches", c_int),
        ("inputs", POINTER(c_int)),
        ("outputs", POINTER(c_int)),
        ("workspace_bytes", c_size_t),
    )


# A handle or an error is a struct of one pointer, which is passed as that pointer is.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "rockErrorGetMessage": (c_char_p, c_void_p),
    "rockErrorDestroy": (None, c_void_p),
    "rockBundleLoad": (c_void_p, c_char_p, c_void_p),
    "rockBundleDestroy": (None, c_void_p),
    "rockBundleGetBuffer": (BufferInfo, c_void_p, c_int),
    "rockBundleGetEntry": (EntryInfo, c_void_p, c_int),
    "rockBundleFindEntry": (c_int, c_void_p, c_char_p),
    "rockModuleLoad": (c_void_p, c_void_p, c_int, c_void_p),
    "rockModuleDestroy": (None, c_void_p),
    "rockExecutorCreate": (c_void_p, c_void_p, c_int, c_void_p, c_void_p),
    "rockExecutorDestroy": (None, c_void_p),
    "rockExecutorBind": (c_void_p, c_void_p, c_void_p, c_void_p),
    "rockExecutorRecord": (c_void_p, c_void_p),
    "rockExecutorLaunch": (c_void_p, c_void_p, c_void_p),
}


class Program:
    """One entry of a bundle, loaded on a GPU. Close it once its launches have ended."""

    def __init__(self, library: Path, folder: Path, device: int = -1, entry: str | None = None) -> None:
        self.api = ctypes.CDLL(str(library.absolute()))
        for name, (result, *parameters) in SIGNATURES.items():
            getattr(self.api, name).restype = result
            getattr(self.api, name).argtypes = parameters
        self.bundle, self.module, self.executor = c_void_p(), c_void_p(), c_void_p()
        try:
            self.check(self.api.rockBundleLoad(os.fsencode(folder), byref(self.bundle)))
            self.entry: int = self.api.rockBundleFindEntry(self.bundle, entry and entry.encode())
            if self.entry < 0:
                raise RockError(f"{folder} has no entry {entry!r}")
            self.check(self.api.rockModuleLoad(self.bundle, device, byref(self.module)))
        except RockError:
            self.close()
            raise
        info = self.api.rockBundleGetEntry(self.bundle, self.entry)
        self.inputs = [self.buffer(info.inputs[i]) for i in range(info.num_inputs)]
        self.outputs = [self.buffer(info.outputs[i]) for i in range(info.num_outputs)]
        self.launches: int = info.num_launches
        self.workspace_bytes: int = info.workspace_bytes

    def check(self, error: int | None) -> None:
        if error:
            message = self.api.rockErrorGetMessage(error).decode(errors="replace")
            self.api.rockErrorDestroy(error)
            raise RockError(message)

    def buffer(self, index: int) -> Buffer:
        info = self.api.rockBundleGetBuffer(self.bundle, index)
        return Buffer(index, info.element_type.decode(), tuple(info.shape[i] for i in range(info.rank)))

    def prepare(self, workspace: int = 0) -> None:
        """With no workspace of the caller's, the runtime allocates one."""
        self.api.rockExecutorDestroy(self.executor)
        self.check(self.api.rockExecutorCreate(self.module, self.entry, workspace, byref(self.executor)))

    def bind(self, inputs: Sequence[int], outputs: Sequence[int]) -> None:
        if (len(inputs), len(outputs)) != (len(self.inputs), len(self.outputs)):
            raise RockError(f"the entry has {len(self.inputs)} inputs and {len(self.outputs)} outputs")
        if not self.executor:
            self.prepare()
        arrays = ((c_void_p * len(pointers))(*pointers) for pointers in (inputs, outputs))
        self.check(self.api.rockExecutorBind(self.executor, *arrays))

    def record(self) -> None:
        self.check(self.api.rockExecutorRecord(self.bound_executor()))

    def launch(self, stream: int) -> None:
        self.check(self.api.rockExecutorLaunch(self.bound_executor(), stream))

    def bound_executor(self) -> c_void_p:
        if not self.executor:
            raise RockError("no pointers are bound")
        return self.executor

    def close(self) -> None:
        self.api.rockExecutorDestroy(self.executor)
        self.api.rockModuleDestroy(self.module)
        self.api.rockBundleDestroy(self.bundle)
        self.bundle, self.module, self.executor = c_void_p(), c_void_p(), c_void_p()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

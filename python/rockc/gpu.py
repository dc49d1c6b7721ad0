"""Runs bundles on a GPU, with PyTorch's memory and on its current stream. Nothing here waits for the GPU."""

import threading
from collections import OrderedDict
from collections.abc import Sequence

import torch
from torch import Tensor

from rockc.layouts import Layout
from rockc.native import Bundle, Executor, Flags, Module, RockError
from rockc.targets import Buffers, Overlap, RunnerMaker, Target, copy

MAX_BOUND = 4  # executors of a launcher, each with its own set of pointers
MAX_RECORDED = 128  # more, since one compiled layer may serve each layer of a model
MAX_HOMES, MAX_HOME_BYTES = 8, 1 << 20

# Modules stay until the process ends: a graph that the user captured may still launch their kernels.
modules: dict[tuple[str, Flags, int], Module] = {}


def arch_of(device: torch.device) -> str:
    """ROCm builds of PyTorch call their devices `cuda` too."""
    properties = torch.cuda.get_device_properties(device)
    if torch.version.hip:
        return str(properties.gcnArchName).partition(":")[0]
    return f"sm_{properties.major}{properties.minor}a"


class Gpu(Target):
    @property
    def index(self) -> int:
        return int(self.device.index)

    def stream(self) -> int:
        return int(torch._C._cuda_getCurrentRawStream(self.index))

    def is_capturing(self) -> bool:
        with torch.cuda.device(self.index):
            return bool(torch.cuda.is_current_stream_capturing())

    def load(self, text: str, flags: Flags) -> tuple[Bundle, RunnerMaker]:
        key = text, flags, self.index
        module = modules.get(key) or modules.setdefault(key, Module(self.compile(text, flags), self.index))
        replays = self.settings.replays and len(module.bundle.launches) > 1
        kind = Replayer if replays else Launcher
        return module.bundle, lambda buffers, sizes: kind(self, module, buffers, sizes).run


class Launcher:
    """Enqueues each launch. PyTorch's allocator tends to repeat itself, so the last few bindings are kept."""

    capacity = MAX_BOUND

    def __init__(self, gpu: Gpu, module: Module, buffers: Buffers, sizes: Sequence[int]) -> None:
        self.gpu, self.module, self.buffers, self.sizes = gpu, module, buffers, sizes
        size = max(module.bundle.workspace_bytes(sizes), 1)  # for a null pointer, the runtime would allocate
        if sizes:  # few blocks then serve all sizes
            size = 1 << (size - 1).bit_length()
        self.workspace = Layout((size,), (1,), 0, torch.uint8, gpu.device)
        self.executors: OrderedDict[tuple[int, ...], Executor] = OrderedDict()  # the least recent first
        self.lock = threading.RLock()

    def bound(self, pointers: tuple[int, ...]) -> Executor:
        """The last pointer is the workspace's."""
        if pointers in self.executors:
            self.executors.move_to_end(pointers)
            return self.executors[pointers]
        executor = None
        if len(self.executors) >= self.capacity:
            _, executor = self.executors.popitem(last=False)
        if executor is None or executor.workspace != pointers[-1]:
            executor = Executor(self.module, self.sizes, pointers[-1])
        try:
            executor.bind(*self.buffers.split(pointers[:-1]))
        except RockError as error:
            if "overlaps" in str(error):
                raise Overlap(str(error)) from error
            raise
        self.executors[pointers] = executor
        return executor

    def run(self, tensors: list[Tensor], pointers: list[int]) -> None:
        # It is freed at once, but PyTorch gives it only to later work on this stream.
        workspace = self.gpu.empty(self.workspace)
        with self.lock:
            self.bound((*pointers, *self.gpu.pointers([workspace]))).launch(self.gpu.stream())


class Replayer(Launcher):
    """Records the launches as one graph when a set of pointers comes a second time, and then replays that.

    A step's small tensors, such as its tokens and its logits, are new in every call. Once one is seen to
    move, it gets a home that does not, and is copied in or out. So no later call overwrites a result.
    """

    capacity = MAX_RECORDED

    def __init__(self, gpu: Gpu, module: Module, buffers: Buffers, sizes: Sequence[int]) -> None:
        super().__init__(gpu, module, buffers, sizes)
        self.layouts = [*buffers.layouts, self.workspace]
        self.small = [
            position
            for position, layout in enumerate(self.layouts)
            if position not in buffers.updated and layout.span * layout.dtype.itemsize <= MAX_HOME_BYTES
        ]
        self.first_pointers: list[int] = []
        self.homes: dict[int, dict[int, Tensor]] = {}  # by stream, then by position

    def find_homes(self, stream: int, pointers: list[int]) -> dict[int, Tensor]:
        self.first_pointers = self.first_pointers or list(pointers)
        homes = self.homes.setdefault(stream, {})
        for position in self.small:
            has_moved = pointers[position] != self.first_pointers[position]
            if has_moved and position not in homes and len(homes) < MAX_HOMES:
                with torch.inference_mode(False):  # or only inference mode could write to it
                    homes[position] = self.gpu.empty(self.layouts[position])
        return homes

    def run(self, tensors: list[Tensor], pointers: list[int]) -> None:
        if self.gpu.is_capturing():
            super().run(tensors, pointers)
            return
        stream, workspace = self.gpu.stream(), self.gpu.empty(self.workspace)
        pointers = pointers + self.gpu.pointers([workspace])
        with self.lock:
            homes = self.find_homes(stream, pointers)
            for position, pointer in zip(homes, self.gpu.pointers(homes.values()), strict=True):
                pointers[position] = pointer
                if position < len(self.buffers.inputs):
                    copy(homes[position], tensors[position])
            is_repeated = tuple(pointers) in self.executors
            executor = self.bound(tuple(pointers))
            if is_repeated and not executor.is_recorded:
                executor.record()
            executor.launch(stream)
            for position, home in homes.items():
                if len(self.buffers.inputs) <= position < len(tensors):
                    copy(tensors[position], home)

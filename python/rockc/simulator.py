"""Runs bundles on CPU tensors, in the simulator of an AMD chip."""

import functools
import warnings

import torch
from torch import Tensor

from rockc.native import Bundle, RockError
from rockc.settings import Settings
from rockc.targets import Buffers, Runner, Target

DEFAULT_ARCH = "gfx950"


@functools.cache
def warn_once() -> None:
    warnings.warn(
        "rock runs CPU tensors in its simulator of a GPU, which is slow. For speed, move them to a GPU.",
        stacklevel=1,
    )


class Simulator(Target):
    def __init__(self, device: torch.device, settings: Settings) -> None:
        super().__init__(device, settings.arch or DEFAULT_ARCH, settings)

    def load(self, text: str, buffers: Buffers) -> tuple[Bundle, Runner]:
        bundle = self.compile(text)
        if not bundle.arch.startswith("gfx"):
            raise RockError(f"the simulator runs no code for {bundle.arch}")
        warn_once()

        def run(_: list[Tensor], pointers: list[int]) -> None:
            bundle.simulate(*buffers.split(pointers), self.settings.checks, torch.get_num_threads())

        return bundle, run

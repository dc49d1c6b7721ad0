"""Chooses how rock runs on each device of a graph."""

import functools
from collections.abc import Iterable

import torch

from rockc.gpu import Gpu, arch_of
from rockc.native import RockError
from rockc.settings import Settings, check_arch
from rockc.simulator import Simulator
from rockc.targets import Target


@functools.cache
def is_known(arch: str) -> bool:
    try:
        check_arch(arch)
    except RockError:
        return False
    return True


def open_target(device: torch.device, settings: Settings) -> Target | str:
    """Or the reason why there is none."""
    if device.type == "cpu":
        return Simulator(device, settings)
    if device.type != "cuda":
        return f"rock does not run on {device.type}"
    arch = settings.arch or arch_of(device)
    return Gpu(device, arch, settings) if is_known(arch) else f"rock does not know the GPU {arch}"


def open_targets(devices: Iterable[torch.device], settings: Settings) -> dict[torch.device, Target | str]:
    """Beside a GPU, the CPU is the host, and nobody wants it simulated."""
    targets = {device: open_target(device, settings) for device in devices}
    if any(device.type == "cuda" for device in targets):
        targets[torch.device("cpu")] = "its result is on the CPU, in a graph for a GPU"
    return targets

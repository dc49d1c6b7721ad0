"""Reads the `mode` and the `options` of torch.compile."""

import functools
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rockc.native import Bundle, Flags, RockError, check_flags

# Whether each of PyTorch's modes replays recorded graphs. rock tunes nothing in a compile.
REPLAYS = {
    "default": False,
    "lite": False,
    "max-autotune": True,
    "max-autotune-no-cudagraphs": False,
    "reduce-overhead": True,
}
SET_BY_THE_GRAPH = {"alias", "entry", "shape", "size"}
IDENTITY = "func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> { return %x : tensor<1xf32> }"


@dataclass(frozen=True)
class Settings:
    arch: str | None  # by default, the device's
    flags: Flags  # the rest of rock-compile's options
    replays: bool
    checks: bool  # whether the simulator looks for races and stray accesses

    def flags_for(self, arch: str) -> Flags:
        return (("arch", arch), *self.flags)


def default_cache() -> str:
    caches = os.environ.get("XDG_CACHE_HOME") or Path(os.path.expanduser("~/.cache"))  # noqa: PTH111
    return os.environ.get("ROCK_CACHE", str(Path(caches, "rock")))


@functools.cache
def check_arch(arch: str) -> None:
    """Raises a RockError, which lists the chips, unless the compiler knows this one."""
    Bundle(IDENTITY, (("arch", arch),))


def as_flags(options: Mapping[str, Any]) -> Flags:
    """True is a switch, a list repeats its option, and False, None or "" leaves it out."""
    flags: list[tuple[str, str | None]] = []
    for name, given in options.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is True:
                flags.append((name, None))
            elif value is not False and value not in (None, ""):
                flags.append((name, str(value)))
    return tuple(flags)


def read_settings(mode: str | None, options: Mapping[str, Any]) -> Settings:
    mode = mode or "default"
    if mode not in REPLAYS:
        raise RockError(f"unknown mode '{mode}'; there is {', '.join(REPLAYS)}")
    rest = {"cache": default_cache()} | {name.replace("_", "-"): value for name, value in options.items()}
    if taken := sorted(SET_BY_THE_GRAPH & rest.keys()):
        raise RockError(f"the option '{taken[0]}' follows from the graph, and cannot be set")
    arch = rest.pop("arch", None)
    replays = bool(rest.pop("replay", REPLAYS[mode]))
    checks = bool(rest.pop("check", False))
    settings = Settings(arch=arch, flags=as_flags(rest), replays=replays, checks=checks)
    check_flags(settings.flags)
    if arch:
        check_arch(arch)
    return settings

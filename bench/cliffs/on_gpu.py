#!/usr/bin/env python3
"""Times the hunt's graphs on a GPU: rock's back end, beside the better of Inductor and eager PyTorch."""

import argparse
import statistics
import sys
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from chain import TORCH_TYPES, Argument, Chain
from elementwise import QUANTA

from draw import draw

sys.path.append(str(Path(__file__).resolve().parents[1] / "field"))
from work import Work


def tensor_of(argument: Argument) -> torch.Tensor:
    dtype = getattr(torch, TORCH_TYPES[argument.type.element])
    if argument.indices:
        return torch.tensor(argument.indices, dtype=dtype)
    if argument.type.is_float:
        return (torch.randn(argument.type.shape) * argument.deviation).to(dtype)
    return torch.randint(-2 * QUANTA, 2 * QUANTA, argument.type.shape, dtype=dtype)


def work_of(chain: Chain, device: str) -> Work:
    names: dict[str, Any] = {"__name__": __name__, "torch": torch, "F": F}
    exec(chain.torch(), names)
    with torch.device(device):
        inputs = [tensor_of(argument) for argument in chain.arguments()]
    # A result is judged by the rounding of its own type, which does not cover another type's before it.
    types = chain.types()
    keeps_type = all(type.element == types[-1].element for type in types if type.is_float)
    graph = names["graph"]
    is_view = any(graph(*inputs)._base is tensor for tensor in inputs)  # which nobody would have to compute
    function = (lambda *tensors: graph(*tensors).clone()) if is_view else graph
    return Work(function, inputs, exact=keeps_type and all(step.exact for step in chain.steps))


def spellings_agree(seed: int) -> bool:
    chain = draw(seed)
    work, want = work_of(chain, "meta"), chain.types()[-1]
    got = work.function(*work.inputs)
    agree = tuple(got.shape) == want.shape and got.dtype == getattr(torch, TORCH_TYPES[want.element])
    if not agree:
        print(f"FAIL seed {seed}, {chain}: PyTorch gives {got.dtype} {list(got.shape)}, and TOSA {want}")
    return agree


def speeds(seeds: range) -> list[float]:
    """Each is 0 if rock failed."""
    from contest import race  # it needs the wheel, which a dry run does not

    torch.backends.cudnn.benchmark = True
    ratios = []
    for seed in seeds:
        chain = draw(seed)
        print(chain)
        torch.manual_seed(seed)
        with torch.no_grad():
            ratio, _ = race(f"  seed {seed}", work_of(chain, "cuda"), "rock", ["rock", "inductor"])
        ratios.append(ratio)
    if timed := [ratio for ratio in ratios if ratio]:
        mean = statistics.geometric_mean(timed)
        print(f"geometric mean {mean:.2f}, worst {min(timed):.2f}, of {len(timed)} timed")
    print(f"measured on {torch.cuda.get_device_name()}, with PyTorch {torch.__version__}")
    return ratios


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1, metavar="SEED")
    parser.add_argument("--count", type=int, default=150)
    parser.add_argument(
        "--least", type=float, default=0.5, metavar="X", help="fail below X of the rival's speed"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="with no GPU, compare the results' types with TOSA's"
    )
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    if options.dry_run:
        passed = sum(map(spellings_agree, seeds))
    else:
        passed = sum(ratio > 0 and ratio >= options.least for ratio in speeds(seeds))
    print(f"{passed} passed, {len(seeds) - passed} failed")
    return 0 if passed == len(seeds) else 1


if __name__ == "__main__":
    sys.exit(main())

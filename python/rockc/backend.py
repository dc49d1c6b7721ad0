"""The entry point of torch.compile(backend="rock")."""

import functools
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from torch._dynamo.backends.common import aot_autograd
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch.fx import GraphModule

from rockc import records
from rockc.decompositions import decompositions
from rockc.plan import Plan
from rockc.program import Program, write_program
from rockc.settings import Settings, read_settings
from rockc.sizes import Sizes, symbol_readers
from rockc.whole_attention import keep_attention_whole

MANY_COMPILES = 8
MANY_COMPILES_WARNING = (
    f"rock has compiled one graph for {MANY_COMPILES} sets of sizes, and compiles again for each new one. "
    'Pad the inputs to a few sizes; for generate(), pass cache_implementation="static".'
)


class SpecialisedGraph:
    """A graph of ATen ops, which is compiled when a call first brings a set of sizes."""

    def __init__(self, settings: Settings, is_guarded: bool, module: GraphModule, _: Sequence[Any]) -> None:
        self.settings, self.is_guarded, self.module = settings, is_guarded, module
        self.readers = symbol_readers(module.graph)
        self.programs: dict[tuple[Any, ...], Program] = {}
        self.lock = threading.Lock()
        self._boxed_call = True  # tells AOTAutograd to pass the arguments as one list

    def __call__(self, arguments: list[Any]) -> Any:
        numbers = tuple([read(arguments) for read in self.readers.values()])
        program = self.programs.get(numbers) or self.specialise(numbers)
        return program(arguments)

    def specialise(self, numbers: tuple[Any, ...]) -> Program:
        with self.lock:
            if numbers not in self.programs:
                sizes = Sizes(dict(zip(self.readers, numbers, strict=True)))
                plan = Plan(self.module.graph, sizes, self.settings, self.is_guarded)
                self.programs[numbers] = write_program(self.module, plan)
                records.publish(plan.record)
                if len(self.programs) == MANY_COMPILES:
                    warnings.warn(MANY_COMPILES_WARNING, stacklevel=1)
            return self.programs[numbers]


def backend(
    module: GraphModule,
    examples: Sequence[Any],
    *,
    mode: str | None = None,
    options: Mapping[str, Any] | None = None,
    **_: Any,
) -> Callable[..., Any]:
    settings = read_settings(mode, options or {})
    keep_attention_whole(module)
    # Dynamo checks the strides of what a forward graph takes. Nothing checks a backward graph's.
    compiler = aot_autograd(
        fw_compiler=functools.partial(SpecialisedGraph, settings, True),
        bw_compiler=functools.partial(SpecialisedGraph, settings, False),
        decompositions=decompositions(),
        partition_fn=min_cut_rematerialization_partition,
        keep_inference_input_mutations=True,
    )
    compiled: Callable[..., Any] = compiler(module, examples)
    return compiled

"""Calls one compiled part on PyTorch's tensors.

A bundle takes aligned pointers to buffers of fixed layouts, and what it writes may overlap nothing else. A
tensor that breaks one of these rules goes through a copy.
"""

import functools
import operator
from collections.abc import Iterable, Sequence

from torch import Tensor

from rockc.layouts import Layout
from rockc.targets import Buffers, Overlap, Runner, Target, copy

ALIGNMENT = 16


class Call:
    """`unsure` lists the inputs that may come with other strides than were traced, or from the host."""

    def __init__(self, target: Target, runner: Runner, buffers: Buffers, unsure: Sequence[int]) -> None:
        self.target, self.runner, self.buffers, self.unsure = target, runner, buffers, unsure
        self.layouts = buffers.layouts
        self.written = [*buffers.updated, *range(len(buffers.inputs), len(self.layouts))]

    def allocate(self, layout: Layout) -> Tensor:
        """With its offset too, from which a later as_strided counts."""
        if not layout.offset:
            return self.target.empty(layout)
        storage = Layout((layout.offset + layout.span,), (1,), 0, layout.dtype, layout.device)
        return self.target.empty(storage).as_strided(layout.shape, layout.strides, layout.offset)

    def fits(self, tensor: Tensor, position: int) -> bool:
        return tensor.device == self.target.device and self.layouts[position].describes(tensor)

    def replace_by_copies(self, tensors: list[Tensor], positions: Iterable[int]) -> None:
        for position in positions:
            original, tensors[position] = tensors[position], self.target.empty(self.layouts[position])
            copy(tensors[position], original)

    def run(self, *inputs: Tensor) -> list[Tensor]:
        outputs = [self.allocate(layout) for layout in self.buffers.outputs]
        given = [*inputs, *outputs]
        used = given.copy()
        self.replace_by_copies(used, [i for i in self.unsure if not self.fits(given[i], i)])
        pointers = self.target.pointers(used)
        if functools.reduce(operator.or_, pointers) % ALIGNMENT:
            self.replace_by_copies(used, [i for i, pointer in enumerate(pointers) if pointer % ALIGNMENT])
            pointers = self.target.pointers(used)
        try:
            self.runner(used, pointers)
        except Overlap:
            self.replace_by_copies(used, self.buffers.updated)
            self.runner(used, self.target.pointers(used))
        for position in self.written:
            if used[position] is not given[position]:
                copy(given[position], used[position])
        return outputs

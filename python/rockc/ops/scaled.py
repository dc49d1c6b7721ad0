"""Products of operands with 8 bits or fewer, and their scales.

Each operand is taken as rows along K. A scale for the tensor or for a row multiplies the product, and scales
that change along K multiply the operand.
"""

import enum
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from rockc.ops.table import Site, row
from rockc.tosa import sums
from rockc.tosa.function import PAIRS, Unsupported
from rockc.tosa.shapes import broadcast, narrow, permute
from rockc.tosa.symbols import example_of
from rockc.tosa.value import Value, cast, emit, reshape, widen

MX_BLOCK = 32
TILE = 128
MISFIT = "its scales do not fit its operands"
MX_ELEMENTS = (PAIRS, torch.float8_e4m3fn, torch.float8_e5m2)


class Recipe(enum.IntEnum):
    """PyTorch's ScalingType."""

    TENSOR = 0
    ROW = 1
    RUNS_OF_16 = 2
    RUNS_OF_32 = 3
    RUNS_OF_128 = 4
    TILES = 5


class Swizzle(enum.IntEnum):
    """PyTorch's SwizzleType, as far as rock knows it."""

    NONE = 0
    CUBLAS = 1


RUNS = {Recipe.RUNS_OF_16: 16, Recipe.RUNS_OF_32: MX_BLOCK, Recipe.RUNS_OF_128: TILE}


@dataclass(frozen=True)
class Blocks:
    scales: Value  # [rows / height, K / length], rounded up
    height: int
    length: int


@dataclass(frozen=True)
class Factor:
    elements: Value
    blocks: Blocks | None = None
    outer: Value | None = None  # one scale, or one for each row

    @property
    def is_mx(self) -> bool:
        if not self.blocks or self.blocks.scales.dtype != torch.float8_e8m0fnu:
            return False
        is_whole = self.blocks.length == MX_BLOCK and depth_of(self.elements) % MX_BLOCK == 0
        return is_whole and self.elements.dtype in MX_ELEMENTS


def ceil_div(count: int, size: int) -> int:
    return (count + size - 1) // size


def agree(found: Sequence[int], wanted: Sequence[int]) -> bool:
    """Equal sizes may have different symbols. A reshape then has the bundle check them in each call."""
    return list(map(example_of, found)) == list(map(example_of, wanted))


def depth_of(x: Value) -> int:
    return 2 * x.shape[1] if x.dtype == PAIRS else x.shape[1]


def transposed(x: Value) -> Value:
    return permute(x, [1, 0])


def corner(x: Value, rows: int, columns: int) -> Value:
    return narrow(narrow(x, 0, 0, rows), 1, 0, columns)


def dequantised(x: Factor) -> Value:
    rows, depth = x.elements.shape[0], depth_of(x.elements)
    wide = emit("tosa.cast", [x.elements], (rows, depth), torch.float32)
    if not x.blocks:
        return wide
    (down, across), height, length = x.blocks.scales.shape, x.blocks.height, x.blocks.length
    scales = broadcast(reshape(widen(x.blocks.scales), (down, 1, across, 1)), (down, height, across, length))
    return wide * corner(reshape(scales, (down * height, across * length)), rows, depth)


def summed(a: Factor, b: Factor) -> Value:
    are_one_mx_format = a.is_mx and b.is_mx and a.elements.dtype == b.elements.dtype
    if a.blocks and b.blocks and are_one_mx_format:
        operands = [
            reshape(x, (1, *x.shape)) for x in (a.elements, a.blocks.scales, b.elements, b.blocks.scales)
        ]
        shape = (a.elements.shape[0], b.elements.shape[0])
        block = f"block_size = #tosa.block_size<BLOCK_SIZE_{MX_BLOCK}>"
        return reshape(emit("tosa.matmul_t_block_scaled", operands, (1, *shape), torch.float32, block), shape)
    if a.blocks or b.blocks or PAIRS in (a.elements.dtype, b.elements.dtype):
        return sums.matmul(dequantised(a), transposed(dequantised(b)))
    return sums.matmul(a.elements, transposed(b.elements))


def product(a: Factor, b: Factor, bias: Value | None) -> Value:
    y = summed(a, b)
    if a.outer is not None:
        y = y * reshape(widen(a.outer), (1 if a.outer.count == 1 else y.shape[0], 1))
    if b.outer is not None:
        y = y * reshape(widen(b.outer), (1, 1 if b.outer.count == 1 else y.shape[1]))
    return y if bias is None else y + reshape(widen(bias), (1, -1))


def blocks_along_rows(x: Value, scales: Value, length: int, swizzle: int) -> Blocks:
    """Scales in the order of memory, perhaps padded to tiles of 128 rows by 4.

    cuBLAS stores those one after the other, each as [32 rows, 4 groups of them, 4 columns].
    """
    rows, columns = x.shape[0], ceil_div(depth_of(x), length)
    down, across = ceil_div(rows, TILE), ceil_div(columns, 4)
    if swizzle == Swizzle.NONE and agree([scales.count], [rows * columns]):
        return Blocks(reshape(scales, (rows, columns)), 1, length)
    if swizzle not in list(Swizzle):
        raise Unsupported("rock lacks this swizzle of the scales")
    if not agree([scales.count], [down * TILE * across * 4]):
        raise Unsupported(MISFIT)
    if swizzle == Swizzle.CUBLAS:
        scales = permute(reshape(scales, (down, across, 32, 4, 4)), [0, 3, 2, 1, 4])
    return Blocks(corner(reshape(scales, (down * TILE, across * 4)), rows, columns), 1, length)


def guessed_factor(x: Value, scales: Value, is_second: bool) -> Factor:
    """_scaled_mm tells the recipe by the type and the shape of the scales."""
    if scales.dtype.itemsize == 1:
        length = MX_BLOCK if scales.dtype == torch.float8_e8m0fnu else 16
        return Factor(
            x, blocks_along_rows(x, scales, length, Swizzle.NONE if torch.version.hip else Swizzle.CUBLAS)
        )
    if scales.count == 1:
        return Factor(x, outer=scales)
    scales = transposed(scales) if is_second else scales
    if agree(scales.shape, (x.shape[0], 1)):
        return Factor(x, outer=scales)
    for height in 1, TILE:
        shape = (ceil_div(x.shape[0], height), ceil_div(depth_of(x), TILE))
        if agree(scales.shape, shape):
            return Factor(x, Blocks(reshape(scales, shape), height, TILE))
    raise Unsupported(MISFIT)


@row("_scaled_mm")
def scaled_matmul(
    site: Site,
    a: Value,
    b: Value,
    scale_a: Value,
    scale_b: Value,
    bias: Value | None = None,
    scale_result: Value | None = None,
    out_dtype: torch.dtype | None = None,
    use_fast_accum: bool = False,
) -> Value:
    if scale_result is not None:
        raise Unsupported("rock takes no scale for the result")
    left = guessed_factor(a, scale_a, is_second=False)
    right = guessed_factor(transposed(b), scale_b, is_second=True)
    return product(left, right, bias)


def stated_blocks(x: Value, scales: Value, recipe: Recipe, swizzle: int) -> Blocks:
    rows, steps = x.shape[0], ceil_div(depth_of(x), TILE)
    if recipe in RUNS and scales.dtype.itemsize == 1:
        return blocks_along_rows(x, scales, RUNS[recipe], swizzle)
    if recipe == Recipe.RUNS_OF_128 and agree(scales.shape, (rows, steps)):
        return Blocks(reshape(scales, (rows, steps)), 1, TILE)
    padded = (4 * ceil_div(steps, 4), ceil_div(rows, TILE))
    if recipe == Recipe.TILES and agree(scales.shape, padded):
        return Blocks(narrow(transposed(reshape(scales, padded)), 1, 0, steps), TILE, TILE)
    raise Unsupported(MISFIT)


def stated_factor(
    x: Value, scales: Sequence[Value], recipes: Sequence[int], swizzles: Sequence[int]
) -> Factor:
    """NVFP4 has two recipes: one for blocks, and one for the tensor."""
    blocks = outer = None
    for scale, recipe in zip(scales, map(Recipe, recipes), strict=True):
        if recipe > Recipe.ROW and blocks is None:
            blocks = stated_blocks(x, scale, recipe, swizzles[0] if swizzles else Swizzle.NONE)
        elif outer is None and agree([scale.count], [x.shape[0] if recipe == Recipe.ROW else 1]):
            outer = scale
        else:
            raise Unsupported(MISFIT)
    return Factor(x, blocks, outer)


@row("_scaled_mm_v2")
def scaled_matmul_by_recipe(
    site: Site,
    a: Value,
    b: Value,
    scale_a: Sequence[Value],
    recipe_a: Sequence[int],
    swizzle_a: Sequence[int],
    scale_b: Sequence[Value],
    recipe_b: Sequence[int],
    swizzle_b: Sequence[int],
    bias: Value | None = None,
    out_dtype: torch.dtype | None = None,
    contraction_dim: Sequence[int] = (),
    use_fast_accum: bool = False,
) -> Value:
    left = stated_factor(a, scale_a, recipe_a, swizzle_a)
    return product(left, stated_factor(transposed(b), scale_b, recipe_b, swizzle_b), bias)


@row("_weight_int8pack_mm")
def int8_weights_matmul(site: Site, x: Value, weights: Value, scales: Value) -> Value:
    return sums.matmul(x, transposed(cast(weights, x.dtype))) * widen(scales)

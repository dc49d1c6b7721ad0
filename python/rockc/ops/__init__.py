"""ATen's ops in TOSA. Importing a module adds its rows to the table."""

from rockc.ops import (
    attention,
    creation,
    elementwise,
    indexing,
    norms,
    ordering,
    pooling,
    products,
    reductions,
    views,
)

__all__ = [
    "attention",
    "creation",
    "elementwise",
    "indexing",
    "norms",
    "ordering",
    "pooling",
    "products",
    "reductions",
    "views",
]

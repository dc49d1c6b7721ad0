"""Writes the benchmarks' layers of experts at small sizes into a folder."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[3] / "bench" / "cliffs"))

from experts import Layer, gathered, grouped, rows_of
from report import given
from tosa import Function

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for make in (gathered, grouped):
    for tokens, weights in [(1, "bf16"), (150, "bf16"), (150, "int4"), (150, "mxfp4"), (150, "fp8")]:
        result = make(
            Layer(tokens, width=256, hidden=128, experts=8, chosen=2, weights=weights), Function()
        ).result
        (folder / f"{make.__name__}-{tokens}-{weights}.mlir").write_text(result.function.text(result))


def side_by_side(columns):
    """As an einsum has it: one product for each token, with the weights of its two experts side by side."""
    f = Function()
    x, weights, chosen = given(f, "bf16", 150, 1, 256), given(f, "bf16", 8, 128, 256), given(f, "i32", 1, 300)
    both = rows_of(weights, chosen).reshape(150, 256, 256).cut((0, 0, 0), (150, columns, 256))
    (folder / f"side-by-side-{columns}.mlir").write_text(f.text(x.matmul(both.transpose(0, 2, 1))))


side_by_side(256)
side_by_side(200)

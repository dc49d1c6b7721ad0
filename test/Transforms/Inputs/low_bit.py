"""Writes the low-bit benchmarks' graphs at small sizes, and a few more, into a folder."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[3] / "bench" / "cliffs"))

from low_bit import F4, F8, GROUP, WEIGHTS, fields, fp8_blocks, fp8_cache, int8_rows, linear, mx
from report import Work, given
from tosa import Function

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)


def save(name, make, *sizes):
    result = make(*sizes[:-3], Function(), *sizes[-3:]).result
    (folder / f"{name}.mlir").write_text(result.function.text(result))


def quantised_norm(f, m, n, k):
    x = given(f, "bf16", m, k).cast("f32")
    y = (x * ((x * x).mean([1]) + 1e-5).unary("rsqrt")).cast("bf16").cast("f32").reshape(m, k // GROUP, GROUP)
    return Work((y * (y.unary("abs").reduce("max", [2]) * (1 / 448)).unary("reciprocal")).cast(F8), 0)


def run_time_table(f, m, n, k):
    codes = fields(given(f, "i8", n, k // 2).cast("i32"), 2, [0, 4]).reshape(1, n * k)
    entries = given(f, "bf16", 1, 16, 1).op("gather", (1, n * k, 1), codes).reshape(n, k // 32, 32)
    return linear(m, (entries * given(f, "bf16", n, k // 32, 1)).reshape(n, k).transpose(1, 0))


for name, make in WEIGHTS.items():
    for m in (3, 70):
        save(f"{name}-{m}", make, m, 192, 512)
save("mxfp4", mx, F4, 4, 40, 72, 512)
save("mxfp6", mx, "f6E2M3FN", 6, 40, 72, 512)
save("mxfp8", mx, F8, 8, 40, 72, 512)
save("fp8-blocks", fp8_blocks, 40, 256, 512)
save("int8-rows", int8_rows, 40, 72, 512)
save("fp8-cache", fp8_cache, 3, 4, 300)
save("quantised-norm", quantised_norm, 5, 1, 1024)
save("run-time-table", run_time_table, 3, 192, 512)

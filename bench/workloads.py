"""What is measured: production-sized problems in f16."""

from dataclasses import dataclass, replace
from fnmatch import fnmatch

F16_BYTES = 2
# Below this many FLOPs for each byte that must be read, memory sets the pace and not the matrix units.
MEMORY_BOUND = 16


@dataclass(frozen=True)
class Gemm:
    m: int
    n: int
    k: int
    transpose_a: bool = False
    transpose_b: bool = True

    @property
    def flags(self) -> str:
        return (
            f"-operation gemm -t f16 -m {self.m} -n {self.n} -k {self.k}"
            f" -transA={self.transpose_a} -transB={self.transpose_b}"
        )

    @property
    def flops(self) -> int:
        return 2 * self.m * self.n * self.k

    @property
    def needed_bytes(self) -> int:
        return (self.m + self.n) * self.k * F16_BYTES

    def small(self) -> "Gemm":
        """A few tiles and several trips of the loop, for verification."""
        return replace(self, m=min(self.m, 512), n=512, k=self.k if self.m < 512 else 1024)


@dataclass(frozen=True)
class Attention:
    batch: int
    queries: int
    keys: int
    head_size: int = 128
    heads: int = 32
    kv_heads: int = 32
    causal: bool = False  # with the diagonal ending at the bottom right
    live: int = 0  # if set, the keys are a cache, of which this many are in use; it is read at run time
    step: bool = False  # Q and a new K are rotated, and the new K and V are written into the cache

    @property
    def flags(self) -> str:
        return (
            f"-operation attention -t f16 -g {self.batch} -seq_len_q {self.queries} -seq_len_k {self.keys}"
            f" -num_heads_q {self.heads} -num_heads_kv {self.kv_heads} -transK -head_dim_qk {self.head_size}"
            f" -head_dim_v {self.head_size} -softmax_scale {self.head_size**-0.5:.8f}"
            + self.causal * " -causal -bottom_right"
            + bool(self.live) * f" -current_seq_len={','.join([str(self.live - 1)] * self.batch)}"
            + self.step * " -rotary halves -cache_write scatter"
        )

    @property
    def seen_keys(self) -> int:
        return self.live or self.keys

    @property
    def flops(self) -> int:
        pairs = self.queries * self.seen_keys - self.causal * self.queries * (self.queries - 1) // 2
        return self.batch * self.heads * pairs * 4 * self.head_size

    @property
    def needed_bytes(self) -> int:
        rows = self.heads * self.queries + 2 * self.kv_heads * self.seen_keys
        return self.batch * rows * self.head_size * F16_BYTES

    def small(self) -> "Attention":
        few = replace(self, batch=1, heads=2 * self.heads // self.kv_heads, kv_heads=2)
        return (
            few if self.live else replace(few, queries=512 + self.queries % 256, keys=768 + self.keys % 256)
        )


Problem = Gemm | Attention

WORKLOADS: dict[str, Problem] = {
    "gemm-nn-8192": Gemm(8192, 8192, 8192, transpose_b=False),
    "gemm-nt-8192": Gemm(8192, 8192, 8192),
    "gemm-tn-8192": Gemm(8192, 8192, 8192, transpose_a=True, transpose_b=False),
    "gemm-nt-4096": Gemm(4096, 4096, 4096),
    "gemm-qkv-2048x9216x3072": Gemm(2048, 9216, 3072),
    "attention-full": Attention(4, 4096, 4096),
    "attention-causal": Attention(4, 4096, 4096, causal=True),
    "attention-bottom-right": Attention(4, 2000, 8000, causal=True),
    "gemv-1x9216x3072": Gemm(1, 9216, 3072),
    "decode-gqa": Attention(8, 1, 8192, kv_heads=8, live=8192),
    "decode-gqa-eighth": Attention(8, 1, 8192, kv_heads=8, live=1024),
    "decode-phi-step": Attention(1, 1, 2048, head_size=96, live=2001, step=True),
}


def bound_by_memory(problem: Problem) -> bool:
    return problem.flops < MEMORY_BOUND * problem.needed_bytes


def select(patterns: str) -> dict[str, Problem]:
    """The workloads whose names match any of the globs, which commas separate."""
    for pattern in patterns.split(","):
        if not any(fnmatch(name, pattern) for name in WORKLOADS):
            raise ValueError(f"{pattern} matches none of: {', '.join(WORKLOADS)}")
    return {n: p for n, p in WORKLOADS.items() if any(fnmatch(n, glob) for glob in patterns.split(","))}

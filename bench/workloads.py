"""What is measured: production-sized problems, as rock-gen flags."""

from collections.abc import Mapping
from dataclasses import dataclass

F16_BYTES = 2


@dataclass(frozen=True)
class Workload:
    name: str
    flags: str
    small: str  # flags that shrink it to a few tiles and several trips of its loop, for verification
    flops: int  # that the answer needs
    needed_bytes: int  # that must be read
    computes: Mapping[str, object]  # how a peer's launch.json describes the same work


def gemm(name: str, layout: str, m: int, n: int, k: int) -> Workload:
    """`layout` has a letter for A and one for B: n if it is stored plainly, t if transposed."""
    a, b = (letter == "t" for letter in layout)
    return Workload(
        name,
        f"-operation gemm -t f16 -m {m} -n {n} -k {k} -transA={a} -transB={b}",
        f"-m {min(m, 512)} -n 512 -k {k if m < 512 else 512}",
        2 * m * n * k,
        (m + n) * k * F16_BYTES,
        {"kind": "gemm", "transpose_a": a, "transpose_b": b},
    )


def attention_flags(batch: int, kv_heads: int, queries: int, keys: int, head: int) -> str:
    return (
        f"-operation attention -t f16 -g {batch} -num_heads_q 32 -num_heads_kv {kv_heads} -transK"
        f" -seq_len_q {queries} -seq_len_k {keys} -head_dim_qk {head} -head_dim_v {head}"
        f" -softmax_scale {head**-0.5:.8f}"
    )


def prefill(name: str, queries: int, keys: int, causal: bool) -> Workload:
    """Batch 4, with 32 heads of 128. A causal diagonal ends at the bottom right."""
    pairs = queries * keys - causal * queries * (queries - 1) // 2
    return Workload(
        name,
        attention_flags(4, 32, queries, keys, 128) + causal * " -causal -bottom_right",
        f"-g 1 -num_heads_q 2 -num_heads_kv 2 -seq_len_q {512 + queries % 256} -seq_len_k {768 + keys % 256}",
        4 * 32 * pairs * 4 * 128,
        4 * 32 * (queries + 2 * keys) * 128 * F16_BYTES,
        {"kind": "attention", "causal": causal},
    )


def decode(
    name: str, batch: int, kv_heads: int, head: int, live: int, slots: int, more: str = ""
) -> Workload:
    """One token, with 32 query heads, against a cache whose length is read at run time."""
    last_keys = ",".join([str(live - 1)] * batch)
    return Workload(
        name,
        f"{attention_flags(batch, kv_heads, 1, slots, head)} -current_seq_len={last_keys} {more}",
        f"-g 1 -num_heads_q {2 * 32 // kv_heads} -num_heads_kv 2 -current_seq_len={live - 1}",
        batch * 32 * live * 4 * head,
        batch * (32 + 2 * kv_heads * live) * head * F16_BYTES,
        {"kind": "partial_attention" if live == slots else None},
    )


WORKLOADS = [
    gemm("gemm-nn-8192", "nn", 8192, 8192, 8192),
    gemm("gemm-nt-8192", "nt", 8192, 8192, 8192),
    gemm("gemm-tn-8192", "tn", 8192, 8192, 8192),
    gemm("gemm-nt-4096", "nt", 4096, 4096, 4096),
    gemm("gemm-qkv-2048x9216x3072", "nt", 2048, 9216, 3072),
    prefill("attention-full", 4096, 4096, causal=False),
    prefill("attention-causal", 4096, 4096, causal=True),
    prefill("attention-bottom-right", 2000, 8000, causal=True),
    gemm("gemv-1x9216x3072", "nt", 1, 9216, 3072),
    decode("decode-gqa", 8, 8, 128, live=8192, slots=8192),
    decode("decode-gqa-eighth", 8, 8, 128, live=1024, slots=8192),
    decode("decode-phi-step", 1, 32, 96, live=2001, slots=2048, more="-rotary halves -cache_write scatter"),
]

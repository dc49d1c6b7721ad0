"""Runs a prefill and then decode steps on one cache, and compares each with attention over all the tokens."""

import subprocess
import sys
from pathlib import Path

import numpy as np

HEADS, KV_HEADS, HEAD, SLOTS, PROMPT, STEPS = 4, 2, 64, 512, 117, 20
work = Path(sys.argv[1])
work.mkdir(parents=True, exist_ok=True)
tokens = PROMPT + STEPS
random = np.random.default_rng(1)
q, k, v = (random.normal(size=(h, tokens, HEAD)).astype(np.float16) for h in (HEADS, KV_HEADS, KV_HEADS))
angles = np.tile(np.arange(tokens)[:, None] * 1e4 ** -np.linspace(0, 1, HEAD // 2), 2)[None]
cos, sin = np.cos(angles).astype(np.float16), np.sin(angles).astype(np.float16)


def rotated(x):
    front, back = np.split(x.astype(float), 2, -1)
    return x.astype(float) * cos + np.concatenate([-back, front], -1) * sin


group = HEADS // KV_HEADS
powers = np.tril(np.exp(rotated(q) @ rotated(k).repeat(group, 0).swapaxes(1, 2) / 8))
expected = powers / powers.sum(-1, keepdims=True) @ v.repeat(group, 0)

# One bundle serves every step: the position is an argument.
for name, queries in [("prefill", PROMPT), ("decode", 1)]:
    flags = (
        f"-operation attention -t f16 -num_heads_q {HEADS} -num_heads_kv {KV_HEADS} -seq_len_q {queries}"
        f" -seq_len_k {SLOTS} -head_dim_qk {HEAD} -head_dim_v {HEAD} -transK -softmax_scale 0.125"
        " -causal -bottom_right -current_seq_len=0 -rotary halves -cache_write scatter"
    )
    graph = subprocess.run(["rock-gen", *flags.split()], stdout=subprocess.PIPE, check=True).stdout
    subprocess.run(["rock-compile", "-", "-o", work / name], input=graph, check=True)

caches = [np.full((KV_HEADS, SLOTS, HEAD), np.nan, np.float16)] * 2
for first, end in zip([0, *range(PROMPT, tokens)], range(PROMPT, tokens + 1), strict=True):
    new = np.s_[:, first:end]
    command = ["rock-run", work / ("decode" if first else "prefill")]
    for i, array in enumerate([q[new], *caches, np.int32([end - 1]), cos[new], sin[new], k[new], v[new]]):
        np.save(work / f"a{i}.npy", array)
        command += ["--input", work / f"a{i}.npy"]
    subprocess.run([*command, *(f"--output={work}/r{i}.npy" for i in range(3))], check=True)
    output, *caches = (np.load(work / f"r{i}.npy") for i in range(3))

    bound = 4e-3 * np.abs(expected[new]).max(-1, keepdims=True)
    assert (np.abs(output - expected[new]) <= bound).all(), f"wrong output with {end} tokens"
    assert np.array_equal(caches[1][:, :end], v[:, :end]), f"wrong values with {end} tokens"
    assert all(np.isnan(cache[:, end:]).all() for cache in caches), f"a slot past {end} was written"

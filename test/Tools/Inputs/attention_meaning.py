"""Compiles and runs rock-gen's attentions, and compares them with what docs/tools.md says they mean.

--verify cannot catch a mistake in rock-gen, because the reference reads the same graph.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

G, HQ, HKV, SQ, SK, D = 2, 4, 2, 6, 24, 8
work = Path(sys.argv[1])
random = np.random.default_rng(1)
q, k, v = (random.normal(size=(G, h, s, D)).astype(np.float32) for h, s in [(HQ, SQ), (HKV, SK), (HKV, SK)])
i, j = np.arange(SQ)[:, None], np.arange(SK)
last = np.array([9, 20], np.int32)
p = last.reshape(G, 1, 1, 1)


def attend(keep=True, q=q, k=k, v=v, sinks=None, shape_scores=lambda s: s):
    scores = shape_scores(q @ k.repeat(HQ // HKV, 1).swapaxes(2, 3))
    powers = np.where(keep, np.exp(scores), 0)
    total = powers.sum(3, keepdims=True) + (0 if sinks is None else np.exp(sinks)[:, None, None])
    return powers / total @ v.repeat(HQ // HKV, 1)


def rows(x):
    return x.reshape(-1, *x.shape[2:])


def check(flags, extra_inputs, *expected, qkv=None):
    sizes = f"-g {G} -num_heads_q {HQ} -num_heads_kv {HKV} -seq_len_q {SQ} -seq_len_k {SK}"
    command = f"rock-gen -operation attention {sizes} -head_dim_qk {D} -head_dim_v {D} {flags}"
    graph = subprocess.run(command.split(), stdout=subprocess.PIPE, check=True).stdout
    subprocess.run(["rock-compile", "-", "-o", work], input=graph, check=True)
    run = ["rock-run", work]
    for number, array in enumerate([*(qkv or map(rows, (q, k, v))), *extra_inputs]):
        np.save(work / f"a{number}.npy", array)
        run += ["--input", work / f"a{number}.npy"]
    for number in range(len(expected)):
        run += ["--output", work / f"r{number}.npy"]
    subprocess.run(run, check=True)
    for number, want in enumerate(expected):
        got = np.load(work / f"r{number}.npy")
        np.testing.assert_allclose(got, want.reshape(got.shape), atol=1e-4, err_msg=flags)


lengths = "-transK -current_seq_len=9,20"
check(f"{lengths} -sliding_window_size 3", [last], attend((j <= p) & (j >= p - 3)))
check("-transK -causal -prefix_offset=9,20 -window 4", [last], attend((j <= i + p) & (j > i + p - 4)))
check(f"{lengths} -causal -bottom_right -split_kv 5 -combine_splits", [last], attend(j <= i + p + 1 - SQ))

sinks = random.normal(size=HQ).astype(np.float32)
want = attend(j <= i + SK - SQ, sinks=sinks, shape_scores=lambda s: 2 * np.tanh(s / 4)).swapaxes(1, 2)
flags = "-bshd -causal -bottom_right -sinks -softmax_scale 0.5 -softcap 2"
check(flags, [sinks], want, qkv=[x.swapaxes(1, 2) for x in (q, k, v)])

table = random.permutation(G * SK // 4).astype(np.int32)
pools = [x.swapaxes(1, 2).reshape(-1, 4, HKV, D)[table.argsort()] for x in (k, v)]
check("-page_size 4 -causal", [table.reshape(G, -1)], attend(j <= i), qkv=[rows(q), *pools])

cos, sin = (f(random.normal(size=(1, SQ, D))).astype(np.float32) for f in (np.cos, np.sin))
new_k, new_v = random.normal(size=(2, G, HKV, SQ, D)).astype(np.float32)
turns = {
    "halves": lambda x: np.concatenate([-x[..., D // 2 :], x[..., : D // 2]], -1),
    "pairs": lambda x: np.stack([-x[..., 1::2], x[..., ::2]], -1).reshape(x.shape),
}
for name, turn in turns.items():
    keys, values = k.copy(), v.copy()
    for batch, end in enumerate(last + 1):
        keys[batch, :, end - SQ : end] = (new_k * cos + turn(new_k) * sin)[batch]
        values[batch, :, end - SQ : end] = new_v[batch]
    want = attend(j <= p, q * cos + turn(q) * sin, keys, values)
    inputs = [last, cos, sin, rows(new_k), rows(new_v)]
    check(f"{lengths} -rotary {name} -cache_write scatter", inputs, want, keys, values)

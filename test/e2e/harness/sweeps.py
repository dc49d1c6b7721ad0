"""Random problems with valid configurations. Each function turns a seeded generator into rock-gen flags."""

LDS_BYTES = {"gfx950": 160 * 1024, "gfx942": 64 * 1024, "gfx90a": 64 * 1024}
ELEMENT_BYTES = {"f16": 2, "bf16": 2, "f32": 4, "i8": 1, "fp8": 1, "bf8": 1, "fp8_bf8": 1}
WAVE_GRIDS = [(m, n) for m in (1, 2, 4, 8, 16) for n in (1, 2, 4, 8, 16) if m * n <= 16]


def some(draw, *flags, chance=0.5):
    return " ".join(flag for flag in flags if draw.random() < chance)


def ragged(draw, tile, tiles):
    """A size of up to a few tiles: whole ones, one off, a multiple of a wide load, or anything."""
    whole = tile * draw.randint(1, tiles)
    return max(1, draw.choice([whole, whole - 1, whole + 1, whole - 8, draw.randint(1, whole)]))


def any_schedule(draw, arch):
    """1 and 2 go through registers. From 3 on, loads go straight into LDS."""
    return draw.randint(1, 6 if arch == "gfx950" else 2)


def slots(schedule):
    return schedule - 2 * (schedule > 2)


def gemm_config(draw, arch, kind):
    """Returns the tile's M, N and K, and the string."""
    element_bytes = ELEMENT_BYTES[kind]
    # Values that a lane gives to the chip's shallowest MFMA. Where fp8 has none, it is widened to 16 bits.
    lane_depth = {4: 1, 2: 4, 1: 8}[element_bytes]
    lds_element_bytes = 2 if arch == "gfx90a" and "8" in kind and kind != "i8" else element_bytes
    while True:
        side, waves = draw.choice([16, 32]), draw.choice(WAVE_GRIDS)
        wave_m, wave_n = (side * draw.choice([1, 1, 2, 3, 4]) for _ in "mn")
        m, n = wave_m * waves[0], wave_n * waves[1]
        kpack, packs = draw.choice([1, 4, 8, 16, 32]), draw.choice([2, 4, 8, 16, 32])
        schedule, split = any_schedule(draw, arch), draw.choice([1, 1, 1, 2, 3])
        k, groups = kpack * packs, 64 // side
        feeds_mfma = packs >= groups * lane_depth if kpack == 1 else kpack >= lane_depth and packs >= groups
        lds_bytes = (m + n) * k * lds_element_bytes * slots(schedule)
        accumulators = wave_m * wave_n // 64
        fits_registers = accumulators <= (32 if waves[0] * waves[1] == 16 else 96)
        if feeds_mfma and fits_registers and k <= 256 and max(m, n) <= 256 and lds_bytes <= LDS_BYTES[arch]:
            return (
                m,
                n,
                k,
                f"v4:{m},{n},{packs},{wave_m},{wave_n},{side},{kpack},{split},{schedule},2,0,0,1,1",
            )


def gemm(draw):
    arch, kind = draw.choice([*LDS_BYTES, "gfx950"]), draw.choice([*ELEMENT_BYTES, "f16", "bf16"])
    m, n, k, config = gemm_config(draw, arch, kind)
    batch, trips = draw.choice([1, 1, 2, 3]), 12 if k <= 64 else 5
    sizes = f"-g {batch} -m {ragged(draw, m, 2)} -n {ragged(draw, n, 2)} -k {ragged(draw, k, trips)}"
    layout = f"{some(draw, '-transA', '-transB')} {some(draw, '-transC', chance=0.2)}"
    tuning = some(draw, f"-perf_config {config}", chance=0.85)
    return f"-operation gemm -arch {arch} -t {kind} {sizes} {layout} {tuning}"


def per_batch(draw, batch, low, high):
    return ",".join(str(draw.randint(low, high)) for _ in range(batch))


def attention_masks(draw, batch, queries, keys):
    last_keys = f"-current_seq_len={per_batch(draw, batch, 0, keys - 1)}"
    prefix = f"-prefix_offset={per_batch(draw, batch, 0, max(0, keys - queries))}"
    diagonal = f"-causal {draw.choice(['', '-bottom_right', '-bottom_right', prefix])}"
    window = some(draw, f"-window {draw.randint(1, keys)}", chance=0.3)
    look_back = some(draw, f"-sliding_window_size {draw.randint(0, keys)}", chance=0.3)
    causal = some(draw, f"{diagonal} {window}", chance=0.7)
    return causal + " " + some(draw, f"{last_keys} {look_back}", chance=0.3)


def attention_config(draw, arch, kind, head_bytes):
    """`head_bytes` is what one key and its value take."""
    while True:
        side, (key_waves, query_waves) = draw.choice([16, 32]), draw.choice(WAVE_GRIDS)
        wave_keys, schedule = side * draw.choice([1, 2, 3]), any_schedule(draw, arch)
        keys, queries, kpack = wave_keys * key_waves, side * query_waves, 16 if kind == "i8" else 8
        if keys <= 192 and queries <= 256 and keys * head_bytes * max(2, slots(schedule)) <= LDS_BYTES[arch]:
            return f"attn:v3:{keys},{keys},{queries},8,{wave_keys},{side},{side},{kpack},1,{schedule},2,0,1"


def attention_problem(draw, kinds, queries, keys):
    """Returns the batch and the flags that every attention needs."""
    arch, kind = draw.choice([*LDS_BYTES, "gfx950"]), draw.choice(kinds)
    batch, kv_heads, group = draw.choice([1, 1, 2, 3]), draw.choice([1, 2]), draw.choice([1, 1, 2, 4])
    head = draw.choice([32, 40, 64, 64, 80, 96, 128, 128, 256])
    value_head = draw.choice([head, head, head, 32, 64, 128])
    head_bytes = (head + value_head) * max(ELEMENT_BYTES[kind], 2)
    words = [
        f"-operation attention -arch {arch} -t {kind} -g {batch}",
        f"-num_heads_q {kv_heads * group} -num_heads_kv {kv_heads} -seq_len_q {queries} -seq_len_k {keys}",
        f"-head_dim_qk {head} -head_dim_v {value_head}",
    ]
    if head <= 128 and draw.random() < 0.4:
        words.append(f"-perf_config {attention_config(draw, arch, kind, head_bytes)}")
    return batch, " ".join(words)


def attention(draw):
    queries, keys = (
        draw.choice([1, ragged(draw, 16, 2), ragged(draw, 64, 3)]),
        ragged(draw, 64, draw.choice([5, 10])),
    )
    batch, problem = attention_problem(draw, ["f16", "f16", "bf16", "bf16", "f32", "i8"], queries, keys)
    words = [
        problem,
        draw.choice(["-bshd", "-transK", some(draw, "-transQ", "-transK", "-transV", "-transO")]),
        attention_masks(draw, batch, queries, keys),
        some(draw, "-sinks", "-return_lse", "-with-attn-bias", "-with-attn-scale", "-softcap 3", chance=0.2),
        some(draw, "-softmax_scale 0.7"),
    ]
    return " ".join(words)


def decode(draw):
    queries, keys = draw.choice([1, 1, 1, 2, 5]), 16 * draw.randint(1, 70)
    batch, problem = attention_problem(draw, ["f16", "bf16", "f32"], queries, keys)
    write = f"-cache_write {draw.choice(['scatter', 'select']) if queries == 1 else 'scatter'}"
    layout = draw.choice(["-transK", "-bshd", ""])
    splits = f"-split_kv {draw.choice([2, 3, 4, 8])}"
    words = [
        f"{problem} -softmax_scale 0.5 -current_seq_len={per_batch(draw, batch, queries - 1, keys - 1)}",
        draw.choice([layout, f"{layout} {write}", f"-page_size {draw.choice([1, 4, 16])}"]),
        draw.choice(
            ["", "", f"{splits} -combine_splits", "" if layout == "-bshd" else f"{splits} -return_lse"]
        ),
        draw.choice(["", "-rotary halves", "-rotary pairs", "-rotary halves -rotary_dim 16"]),
        some(draw, "-causal -bottom_right", f"-sliding_window_size {draw.randint(0, keys)}", chance=0.3),
    ]
    return " ".join(words)


SWEEPS = {"gemm": gemm, "attention": attention, "decode": decode}

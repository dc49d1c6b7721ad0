"""Shrinks a problem that is too large to simulate, keeping what its edges and its tiling exercise."""

import math
import re

LIMIT_FLOPS = 1e9
KEPT_TILES = 2
KEPT_BATCHES = 2
LARGEST_TILES = "256,256,256"
PER_BATCH_LISTS = ("current_seq_len", "last_valid_kv_index", "prefix_offset")


def value_of(flags, *names):
    """The value that rock-gen takes for a flag, which is the last one given."""
    values = re.findall(rf"(?:^| )--?(?:{'|'.join(names)})[ =](\S+)", " ".join(flags))
    return values[-1] if values else None


def size_of(flags, *names):
    return int(value_of(flags, *names) or 1)


def flops(flags):
    per_batch = math.prod(size_of(flags, name) for name in ("m", "n", "k"))
    if value_of(flags, "operation") == "attention":
        pairs = math.prod(size_of(flags, name) for name in ("num_heads_q", "seq_len_q", "seq_len_k"))
        per_batch = pairs * (size_of(flags, "head_dim_qk") + size_of(flags, "head_dim_v"))
    return 2 * size_of(flags, "g", "groupsize") * per_batch


def few_tiles(size, tile):
    return min(size, KEPT_TILES * tile + size % tile)


def cut_flags(flags, perf_config):
    """The flags to add. `perf_config` is what the compiler chose at full size, and sets the tiles."""
    tiles = [int(field) for field in (perf_config or LARGEST_TILES).rpartition(":")[2].split(",")]
    batch = min(size_of(flags, "g", "groupsize"), KEPT_BATCHES)
    sizes = {"g": batch}
    if value_of(flags, "operation") == "gemm":
        sizes |= {
            "m": few_tiles(size_of(flags, "m"), tiles[0]),
            "n": few_tiles(size_of(flags, "n"), tiles[1]),
        }
    else:
        group = size_of(flags, "num_heads_q") // size_of(flags, "num_heads_kv")
        kv_heads = min(size_of(flags, "num_heads_kv"), KEPT_BATCHES)
        sizes |= {"num_heads_q": group * kv_heads, "num_heads_kv": kv_heads}
        if not value_of(flags, "cu_seqlens"):
            sizes["seq_len_q"] = few_tiles(size_of(flags, "seq_len_q"), tiles[2])
        for name in PER_BATCH_LISTS:
            if values := value_of(flags, name):
                sizes[name] = ",".join(values.split(",")[:batch])
    return [f"-{name}={size}" for name, size in sizes.items()]

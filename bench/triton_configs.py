"""The configurations among which Triton's best is sought."""

from dataclasses import dataclass, replace

from workloads import Gemm, Problem


@dataclass(frozen=True)
class Config:
    tile: tuple[int, ...]  # M, N and K; queries and keys; or splits and keys
    waves: int
    mfma: int
    stages: int
    direct: bool = False  # loads go straight into LDS
    waves_per_simd: int = 0

    def __str__(self) -> str:
        tile = "x".join(map(str, self.tile))
        return f"{tile}, {self.waves} waves, {self.stages} stages{', direct' * self.direct}"


def configs_of(p: Problem, arch: str) -> list[Config]:
    """None if the kernels do not take the problem. On gfx950, 3 and 4 stages turn on Triton's ping-pong."""
    if isinstance(p, Gemm):
        fits = p.m % 256 == 0 and p.n % 256 == 0
        plain = [Config((256, 256, 64), 8, 16, 2), Config((256, 128, 64), 8, 16, 2)]
        direct = [*plain, Config((256, 256, 32), 8, 16, 3), Config((256, 128, 64), 8, 16, 3)]
    elif p.live:
        fits = not p.step and p.live % 512 == 0
        direct = plain = [Config((splits, 64), 4, 16, 2) for splits in (4, 8)]
    else:
        fits = p.queries % 256 == 0 and p.keys % 256 == 0 and p.heads == p.kv_heads
        plain = [Config((256, 64), 8, 32, 1, waves_per_simd=2), Config((128, 64), 4, 32, 1, waves_per_simd=2)]
        direct = [replace(plain[0], stages=2), replace(plain[0], stages=4), replace(plain[1], stages=2)]
    return [*plain, *(replace(config, direct=True) for config in direct if arch == "gfx950")] if fits else []

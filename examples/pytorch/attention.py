"""Calls a compiled causal attention on PyTorch's CUDA tensors, and compares with PyTorch's own.

    rock-gen -operation attention -t f16 -g 8 -seq_len_q 512 -seq_len_k 512 -head_dim_qk 64 -head_dim_v 64 \\
      -transK -causal -softmax_scale 0.125 | rock-compile - --arch sm_90a -o out
    python examples/pytorch/attention.py build/lib/libRockRuntime.so out
"""

import argparse
from pathlib import Path

import rock_torch
import torch
from rock_runtime import Program


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("library", type=Path, help="libRockRuntime.so")
    parser.add_argument("bundle", type=Path)
    options = parser.parse_args()

    with Program(options.library, options.bundle, torch.cuda.current_device()) as program:
        q, k, v = (torch.randn(buffer.shape, dtype=torch.float16, device="cuda") for buffer in program.inputs)
        (output,) = rock_torch.bind(program, [q, k, v])
        rock_torch.launch(program)
        expected = torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        torch.testing.assert_close(output, expected, atol=4e-3, rtol=4e-3)
    print("rock agrees with PyTorch")


if __name__ == "__main__":
    main()

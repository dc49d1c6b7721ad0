"""Exports miniatures of the three models, with random weights, as the graphs that `make test` verifies."""

import argparse
from pathlib import Path

import timm
import torch
from language import Step, step_inputs
from minilm import Embedder
from toolchain import export
from transformers import BertConfig, BertModel, LlamaConfig, LlamaForCausalLM

SIZES = {"vocab_size": 128, "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 1}
WEIGHT_DEVIATION = 0.2  # the usual one leaves a softmax nearly flat, which would hide a wrong mask


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    torch.manual_seed(1)

    config = BertConfig(
        **SIZES, num_attention_heads=2, max_position_embeddings=16, initializer_range=WEIGHT_DEVIATION
    )
    encoder, tokens = (
        Embedder(BertModel(config, add_pooling_layer=False)),
        torch.zeros(2, 12, dtype=torch.int64),
    )
    export({"main": (encoder.half(), (tokens, torch.ones_like(tokens)))}, folder / "bert.mlir")

    config = LlamaConfig(
        **SIZES, num_attention_heads=4, num_key_value_heads=2, initializer_range=WEIGHT_DEVIATION
    )
    step, cache = Step(LlamaForCausalLM(config)), [torch.zeros(1, 2, 24, 8) for _ in "kv"]
    widths = {"prefill": 4, "decode": 1}
    export(
        {name: (step, (*step_inputs([0], width, 0), *cache)) for name, width in widths.items()},
        folder / "llama.mlir",
    )

    resnet = timm.models.ResNet(
        timm.models.BasicBlock,
        (1, 1, 1, 1),
        num_classes=40,
        channels=(8, 8, 16, 16),
        stem_type="deep",
        stem_width=4,
        zero_init_last=False,
    )
    export({"main": (resnet, (torch.zeros(1, 3, 32, 32),))}, folder / "resnet.mlir")


if __name__ == "__main__":
    main()

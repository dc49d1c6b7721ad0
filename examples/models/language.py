"""Generates text with SmolLM2-135M from one bundle and one KV cache, and compares with PyTorch."""

import torch
from toolchain import Toolchain, report
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = (
    "The lighthouse keeper climbed the stairs every evening, trimmed the wick, wound the clockwork, and "
    "wrote the weather in a ledger that nobody else had read for thirty years, until one night in March a "
    "small boat"
)
PROMPT_LENGTHS, NEW_TOKENS = (5, 40), 8
CHUNK, CAPACITY = 16, 64  # the tokens of one prefill call, and of the cache
MAX_LAUNCHES_PER_LAYER = 11
LAUNCHES_AFTER_LAYERS = 2  # the last norm, and the head


class Cache:
    """What a transformers model asks of its cache, over tensors that come in and go out."""

    def __init__(self, tensors: tuple[torch.Tensor, ...], positions: torch.Tensor) -> None:
        self.tensors, self.positions = list(tensors), positions

    def update(self, key: torch.Tensor, value: torch.Tensor, layer: int, **_: object) -> list[torch.Tensor]:
        for slot, new in enumerate((key, value), start=2 * layer):
            self.tensors[slot] = self.tensors[slot].scatter(2, self.positions[:, None].expand_as(new), new)
        return self.tensors[2 * layer : 2 * layer + 2]


class Step(torch.nn.Module):
    """Takes tokens at a run-time position. Gives the logits after token `last`, and the cache."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.decoder, self.head = model.get_submodule("model"), model.get_submodule("lm_head")

    def forward(
        self, tokens: torch.Tensor, start: torch.Tensor, last: torch.Tensor, *tensors: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        positions = start + torch.arange(tokens.shape[1])
        visible = torch.arange(tensors[0].shape[2]) <= positions[:, None]
        cache = Cache(tensors, positions)
        hidden = self.decoder(
            input_ids=tokens,
            position_ids=positions[None],
            attention_mask=visible[None, None],
            past_key_values=cache,
        ).last_hidden_state
        return self.head(hidden.index_select(1, last)), *cache.tensors


def step_inputs(tokens: list[int], width: int, start: int) -> tuple[torch.Tensor, ...]:
    """A short chunk is padded. What that writes lies past the length, until real tokens overwrite it."""
    padded = tokens + [0] * (width - len(tokens))
    return torch.tensor([padded]), torch.tensor([start]), torch.tensor([len(tokens) - 1])


def generate(rock: Toolchain, prompt: list[int], cache: list[torch.Tensor]) -> list[int]:
    for start in range(0, len(prompt), CHUNK):
        logits, *cache[:] = rock.run(
            *step_inputs(prompt[start : start + CHUNK], CHUNK, start), *cache, name="prefill"
        )
    tokens = [int(logits.argmax())]
    while len(tokens) < NEW_TOKENS:
        logits, *cache[:] = rock.run(
            *step_inputs(tokens[-1:], 1, len(prompt) + len(tokens) - 1), *cache, name="decode"
        )
        tokens.append(int(logits.argmax()))
    return tokens


def main() -> None:
    rock = Toolchain("language", __doc__)
    model, tokenizer = (
        AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32),
        AutoTokenizer.from_pretrained(MODEL),
    )
    layers = model.config.num_hidden_layers
    shape = (1, model.config.num_key_value_heads, CAPACITY, model.config.head_dim)
    cache = [torch.zeros(shape) for _ in range(2 * layers)]
    entries = {
        name: (Step(model), (*step_inputs([0], width, 0), *cache))
        for name, width in (("prefill", CHUNK), ("decode", 1))
    }
    rock.compile(entries, *(f"--alias={slot + 1}={slot + 3}" for slot in range(len(cache))))

    for name in entries:
        launches, entry = rock.launches(name), rock.entry(name)
        each = (launches.total() - launches["combine"] - LAUNCHES_AFTER_LAYERS) / layers
        report(f"{name} takes {each:.1f} launches a layer: {dict(launches)}", each <= MAX_LAUNCHES_PER_LAYER)
        report(f"each attention of {name} is one kernel", launches["attention"] == layers)
        report(f"{name} updates the cache in place", entry["outputs"][1:] == entry["inputs"][3:])
    for length in PROMPT_LENGTHS:
        prompt = tokenizer(TEXT)["input_ids"][:length]
        ours = generate(rock, prompt, cache)  # the cache still holds the last prompt, which must not matter
        theirs = model.generate(torch.tensor([prompt]), max_new_tokens=NEW_TOKENS, do_sample=False)[
            0, length:
        ].tolist()
        report(f"{len(prompt)} tokens go on {tokenizer.decode(ours)!r}, as in PyTorch", ours == theirs)


if __name__ == "__main__":
    main()

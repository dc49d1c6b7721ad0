"""Embeds sentences with all-MiniLM-L6-v2, and compares with PyTorch."""

import torch
from toolchain import Toolchain, report
from transformers import AutoModel, AutoTokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCES = ["A kernel that builds and runs may still be wrong.", "The ferry leaves at noon."]


class Embedder(torch.nn.Module):
    """The encoder, then the mean over the real tokens, at unit length."""

    def __init__(self, encoder: torch.nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, tokens: torch.Tensor, is_real: torch.Tensor) -> torch.Tensor:
        hidden = self.encoder(input_ids=tokens, attention_mask=is_real).last_hidden_state
        weights = is_real.unsqueeze(-1).to(hidden.dtype)
        return torch.nn.functional.normalize((hidden * weights).sum(1) / weights.sum(1), dim=-1)


def main() -> None:
    rock = Toolchain("minilm", __doc__)
    encoder = AutoModel.from_pretrained(MODEL)
    batch = AutoTokenizer.from_pretrained(MODEL)(
        SENTENCES, padding="max_length", max_length=32, return_tensors="pt"
    )
    model, inputs = Embedder(encoder).eval(), (batch["input_ids"], batch["attention_mask"])
    with torch.no_grad():
        theirs = model(*inputs)
    rock.compile({"main": (model.half() if rock.options.half else model, inputs)})
    cosine = torch.cosine_similarity(rock.run(*inputs)[0].float(), theirs).min().item()
    launches = rock.launches()
    report(f"MiniLM's embeddings have a cosine of {cosine:.7f} with PyTorch's", cosine >= 0.999)
    report(
        f"each attention is one kernel: {dict(launches)}",
        launches["attention"] == encoder.config.num_hidden_layers,
    )


if __name__ == "__main__":
    main()

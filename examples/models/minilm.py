"""Embeds sentences with all-MiniLM-L6-v2, and compares with PyTorch."""

import rockc
import torch
from claims import launches, read_options, report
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
    options = read_options(__doc__)
    encoder = AutoModel.from_pretrained(MODEL)
    batch = AutoTokenizer.from_pretrained(MODEL)(SENTENCES, padding=True, return_tensors="pt").to(
        options.device
    )
    model, inputs = Embedder(encoder).eval().to(options.device), (batch["input_ids"], batch["attention_mask"])
    with torch.no_grad():
        theirs = model(*inputs)
        model = model.half() if options.half else model
        ours = torch.compile(model, backend="rock", options={"arch": options.arch}, fullgraph=True)(*inputs)
    cosine = torch.cosine_similarity(ours.float(), theirs).min().item()
    report(f"MiniLM's embeddings have a cosine of {cosine:.7f} with PyTorch's", cosine >= 0.999)
    (graph,) = rockc.graphs()
    report("rock runs all of it", not graph.fallbacks)
    report(
        f"each attention is one kernel: {dict(launches(graph))}",
        launches(graph)["attention"] == encoder.config.num_hidden_layers,
    )


if __name__ == "__main__":
    main()

"""Exports ResNet-18 as a bundle, classifies an image with rock-run, and compares with PyTorch."""

import subprocess

import numpy as np
import rockc
import timm
import torch
from claims import launches, read_options, report

MODEL = "hf-hub:timm/resnet18.a1_in1k"


def striped_disc() -> torch.Tensor:
    """A picture that needs no download, and that the model has opinions about."""
    y, x = torch.meshgrid(torch.linspace(-1, 1, 224), torch.linspace(-1, 1, 224), indexing="ij")
    inside = (x * x + y * y < 0.6).float()
    return torch.stack([inside * torch.sin(18 * x + phase * y) + (1 - inside) * y for phase in (0, 4, 9)])[
        None
    ]


def main() -> None:
    options = read_options(__doc__)
    model, image = timm.create_model(MODEL, pretrained=True).eval(), striped_disc()
    bundle, source, result = (options.work / name for name in ("resnet", "image.npy", "logits.npy"))
    graph = rockc.export(model, (image,), bundle, {"arch": options.arch})
    np.save(source, image.numpy())
    subprocess.run([options.bin / "rock-run", bundle, "--input", source, "--output", result], check=True)
    with torch.no_grad():
        both = torch.from_numpy(np.load(result)), model(image)
    ours, theirs = (logits[0].topk(5).indices.tolist() for logits in both)
    report(
        f"ResNet-18's top five are {ours}, and PyTorch's {theirs}: {dict(launches(graph))}", ours == theirs
    )


if __name__ == "__main__":
    main()

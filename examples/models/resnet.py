"""Classifies an image with ResNet-18, and compares with PyTorch."""

import timm
import torch
from toolchain import Toolchain, report

MODEL = "hf-hub:timm/resnet18.a1_in1k"


def striped_disc() -> torch.Tensor:
    """A picture that needs no download, and that the model has opinions about."""
    y, x = torch.meshgrid(torch.linspace(-1, 1, 224), torch.linspace(-1, 1, 224), indexing="ij")
    inside = (x * x + y * y < 0.6).float()
    return torch.stack([inside * torch.sin(18 * x + phase * y) + (1 - inside) * y for phase in (0, 4, 9)])[
        None
    ]


def main() -> None:
    rock = Toolchain("resnet", __doc__)
    model, image = timm.create_model(MODEL, pretrained=True).eval(), striped_disc()
    rock.compile({"main": (model, (image,))})
    with torch.no_grad():
        ours, theirs = (logits[0].topk(5).indices.tolist() for logits in (rock.run(image)[0], model(image)))
    report(
        f"ResNet-18's top five are {ours}, and PyTorch's {theirs}: {dict(rock.launches())}", ours == theirs
    )


if __name__ == "__main__":
    main()

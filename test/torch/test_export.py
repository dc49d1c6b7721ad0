import json
import subprocess

import numpy as np
import pytest
import rockc
import torch
from comparing import assert_same
from torch import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.project = nn.Linear(16, 48)
        self.register_buffer("total", torch.zeros(16))
        self.register_buffer("is_kept", torch.arange(16) % 3 > 0, persistent=False)

    def forward(self, x):
        y = nn.functional.scaled_dot_product_attention(*self.project(x).chunk(3, -1), is_causal=True)
        self.total += y.sum((0, 1))
        return (y * self.is_kept * torch.tensor(2.0)).mT


def run(build, folder, inputs, results, *flags):
    arguments = [build / "bin" / "rock-run", folder / "bundle", "--device", "simulator", *flags]
    for position, x in enumerate(inputs):
        np.save(folder / f"input{position}.npy", x.numpy())
        arguments += ["--input", folder / f"input{position}.npy"]
    outputs = [folder / f"output{position}.npy" for position in range(results)]
    subprocess.run([*arguments, *(f"--output={path}" for path in outputs)], check=True)
    return [torch.from_numpy(np.load(path)) for path in outputs]


@torch.no_grad()
def test_a_bundle_has_its_weights_and_updates_its_buffers(build, tmp_path):
    model, inputs = Model(), {"prefill": (torch.randn(2, 9, 16),), "short": (torch.randn(1, 3, 16),)}
    record = rockc.export(model, inputs, tmp_path / "bundle")
    assert sum(name.startswith("attention_") for name in record.launches) == 1
    assert record.launches[0] in record.explanation
    manifest = json.loads((tmp_path / "bundle" / "launch.json").read_text())
    assert manifest["outputs"][1] == manifest["inputs"][1]
    for name, (x,) in inputs.items():
        got = run(build, tmp_path, [x, model.total], 2, "--entry", name)
        assert_same(got, [model(x).contiguous(), model.total])


def test_for_another_chip(tmp_path):
    rockc.export(nn.Linear(16, 16).half(), (torch.zeros(4, 16).half(),), tmp_path, {"arch": "sm_90a"})
    assert json.loads((tmp_path / "launch.json").read_text())["arch"] == "sm_90a"


def test_an_op_that_rock_lacks_is_an_error(tmp_path):
    class Gamma(nn.Module):
        def forward(self, x):
            return x.lgamma()

    with pytest.raises(rockc.RockError, match=r"cannot export aten\.lgamma\.default"):
        rockc.export(Gamma(), (torch.ones(3),), tmp_path / "bundle")
    assert not (tmp_path / "bundle").exists()

import copy

import pytest
import torch

from pearl_agent.models.device import pick_dtype
from pearl_agent.models.local import acceleration
from pearl_agent.models.local.acceleration import accelerate

pytestmark = pytest.mark.skipif(
    "fbgemm" not in torch.backends.quantized.supported_engines, reason="needs an x86 processor"
)


@pytest.fixture
def model():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(512, 256)).requires_grad_(False)


@pytest.mark.parametrize("tokens", [1, 9])
def test_outlying_channels_and_tokens_spoil_nothing(model, tokens):
    inputs = torch.randn(1, tokens, 512)
    inputs[..., 7] = 100
    inputs[:, 0] *= 1000
    model[0].weight[:, 7] = 0  # Or the outlier would make up most of the output, and hide errors.
    expected = model(inputs)
    accelerate(model, "cpu")
    errors = (model(inputs) - expected).norm(dim=-1) / expected.norm(dim=-1)
    # Rounding each token to 7 bits without the rotation gives 0.45.
    assert 0 < errors.min() <= errors.max() < 0.1


def test_zeros_give_the_bias(model):
    bias = model[0].bias
    accelerate(model, "cpu")
    assert torch.equal(model(torch.zeros(2, 512))[1], bias)


@pytest.mark.skipif(pick_dtype("cpu") != torch.bfloat16, reason="needs bfloat16")
@pytest.mark.parametrize("shape", [(512,), (1, 1, 512), (3, 197, 512)])
def test_packed_weights_give_the_same_result(model, shape):
    inputs = torch.randn(*shape, 2).bfloat16()[..., 0]
    expected = model.bfloat16()(inputs)
    accelerate(model, "cpu")
    assert type(model[0]) is not torch.nn.Linear
    torch.testing.assert_close(model(inputs), expected, atol=0.01, rtol=0.01)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_faster_hardware_is_left_alone(model, dtype):
    accelerate(model.to(dtype), "cuda:0")
    assert type(model[0]) is torch.nn.Linear


@pytest.mark.parametrize(
    "lose",
    [
        lambda patch: patch.delattr(torch, "_make_per_channel_quantized_tensor"),
        lambda patch: patch.setattr(torch.ops.quantized, "linear_dynamic", lambda x, *_: 0 * x),
    ],
    ids=["dropped", "changed"],
)
def test_a_torch_without_the_operators_keeps_its_own_layers(model, monkeypatch, caplog, lose):
    lose(monkeypatch)
    expected = model(inputs := torch.randn(1, 512))
    accelerate(model, "cpu")
    assert torch.equal(model(inputs), expected)
    assert "will be slower" in caplog.text


def test_weights_are_rounded_once_until_their_file_changes(model, tmp_path, cache, monkeypatch):
    def run():
        accelerate(loaded := copy.deepcopy(model), "cpu")
        return loaded(torch.ones(2, 512))

    shapes, rounded = [], acceleration.rounded
    monkeypatch.setattr(acceleration, "rounded", lambda w: shapes.append(w.shape) or rounded(w))
    (folder := tmp_path / "model").mkdir()
    (folder / "model.safetensors").write_text("first")
    model.name_or_path = str(folder)
    assert torch.equal(before := run(), run())
    assert shapes.count((256, 512)) == 1
    model[0].weight *= 2
    (folder / "model.safetensors").write_text("second")
    assert not torch.equal(run(), before)
    assert len(list(cache.rglob("*.safetensors"))) == 1

"""Sorts, scans, sums by index, grouped products, and stock mixtures of experts."""

import pytest
import rockc
import torch
import transformers
from comparing import assert_same, check, compiled, kernels
from torch.nn import functional as F

BF16 = torch.bfloat16
DECODER = {
    "vocab_size": 96, "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2,
    "num_attention_heads": 4, "num_key_value_heads": 4, "max_position_embeddings": 64,
}  # fmt: skip


def with_ties(*shape, dtype=torch.float32):
    x = torch.randint(-4, 5, shape).to(dtype)
    if dtype.is_floating_point:
        x.view(-1)[::7], x.view(-1)[3::11], x.view(-1)[5::13] = torch.nan, -0.0, -torch.inf
    return x


@pytest.mark.parametrize("dtype", [torch.float32, BF16, torch.float64, torch.int64, torch.uint8, torch.bool])
def test_sorts_are_stable(dtype):
    check(
        lambda x: (*x.sort(stable=True), *x.sort(dim=0, descending=True, stable=True)),
        with_ties(9, 70, dtype=dtype),
    )


def test_top_k_of_ties_and_nan():
    """PyTorch does not say which of several equal elements it takes. rock takes the first."""
    x = with_ties(3, 6000)
    values, order = compiled(lambda x: x.topk(1000))(x)
    assert_same(values, x.topk(1000).values)
    assert torch.equal(order, x.sort(descending=True, stable=True).indices[:, :1000])


def test_sampling_from_a_vocabulary():
    logits = torch.randperm(2 * 9001).view(2, -1) / 100 - 90
    filters = transformers.LogitsProcessorList(
        [transformers.TopKLogitsWarper(50), transformers.TopPLogitsWarper(0.2)]
    )
    check(lambda x: filters(None, x), logits)


def test_long_scans_and_searches():
    def function(x, n, at):
        ends = n.cumsum(0)
        return (
            x.cumsum(1),
            *x.cummax(1),
            torch.searchsorted(ends, at),
            torch.searchsorted(ends, at, right=True),
        )

    check(
        function,
        torch.randint(-3, 4, (2, 20000)).float(),
        torch.randint(0, 3, (3000,)),
        torch.randint(-5, 3100, (70,)),
    )


def test_many_sums_by_index():
    rows = torch.cat([torch.randint(0, 600, (2000,)), torch.full((1000,), 7)])
    check(
        lambda x, i, v: x.index_add(0, i, v),
        torch.zeros(600, 24),
        rows,
        torch.randint(-3, 4, (3000, 24)).float(),
    )


@pytest.mark.parametrize("ends", [[16, 32, 48, 64], [0, 64, 64, 64], [0, 0, 8, 64]])
def test_grouped_products(ends):
    def function(x, w, ends):
        return torch._grouped_mm(x, w.mT, ends), torch._grouped_mm(w, x.mT, ends)

    x, w = torch.randint(-2, 3, (64, 32)).to(BF16), torch.randint(-2, 3, (4, 48, 32)).to(BF16)
    check(function, x, w, torch.tensor(ends, dtype=torch.int32))


def test_scaled_grouped_product():
    x, w = (torch.randint(-3, 4, shape).to(torch.float8_e4m3fn) for shape in [(48, 64), (3, 32, 64)])
    rows, columns, ends = torch.rand(48), torch.rand(3, 32), torch.tensor([16, 16, 48], dtype=torch.int32)
    got = compiled(lambda x, w, *rest: torch._scaled_grouped_mm(x, w.mT, *rest, out_dtype=BF16))(
        x, w, rows, columns, ends
    )
    parts = (x.float() * rows[:, None]).tensor_split(ends[:-1].tolist())
    assert_same(got, torch.cat([part @ w[i].float().T * columns[i] for i, part in enumerate(parts)]).to(BF16))
    assert not rockc.graphs()[-1].fallbacks


def layer(x, scores, gate_up, down):
    shares, experts = scores.softmax(-1).topk(2)
    in_order, order = experts.flatten().sort()
    ends = in_order.float().histc(len(down), 0, len(down) - 1).cumsum(0).int()
    gate, up = torch._grouped_mm(x[order // 2], gate_up.mT, ends).chunk(2, -1)
    outputs = torch._grouped_mm(F.silu(gate) * up, down.mT, ends)[order.argsort()]
    return (outputs.view(len(x), 2, -1) * shares[..., None]).sum(1).to(x.dtype)


def test_layer_takes_any_number_of_tokens():
    gate_up, down = torch.randn(8, 64, 64).to(BF16) / 8, torch.randn(8, 64, 32).to(BF16) / 8
    function, earlier = compiled(layer), len(rockc.graphs())
    for tokens in (5, 2, 70):
        x, scores = torch.randn(tokens, 64).to(BF16), torch.randn(tokens, 8)
        for tensor in (x, scores):
            torch._dynamo.mark_dynamic(tensor, 0, max=256)
        assert_same(function(x, scores, gate_up, down), layer(x, scores, gate_up, down))
    (record,) = rockc.graphs()[earlier:]
    assert not record.fallbacks


def test_layer_with_nan_scores_spoils_only_their_token():
    scores = torch.randn(6, 8)
    scores[2] = torch.nan
    weights = torch.randn(8, 64, 64).to(BF16) / 8, torch.randn(8, 64, 32).to(BF16) / 8
    record = check(layer, torch.randn(6, 64).to(BF16), scores, *weights)
    assert kernels(record, "gemm") == 2
    assert len(record.launches) <= 4


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_sorted_numbers_are_counted_by_search(dtype):
    def counts(ids):
        return ids.sort().values.to(dtype).histc(40, 0, 39)

    record = check(counts, torch.randint(-3, 45, (300,), dtype=torch.int32))
    assert "tosa.floor" not in record.explanation


def test_unsorting_into_an_empty_tensor_clears_nothing():
    def unsort(rows, keys):
        order = keys.argsort()
        return [torch.empty_like(rows).index_copy_(0, order, rows * factor).sum(1) for factor in (2, 3)]

    record = check(unsort, torch.randn(50, 64), torch.randperm(50))
    assert all("tensor.empty" in text for text, _ in record.sources)


def test_deepseek():
    """Its router picks groups of experts first. In f32 no near tie can turn."""
    config = transformers.DeepseekV3Config(
        **DECODER,
        moe_intermediate_size=32,
        n_routed_experts=8,
        num_experts_per_tok=2,
        n_group=4,
        topk_group=2,
        first_k_dense_replace=0,
        kv_lora_rank=16,
        q_lora_rank=32,
        qk_rope_head_dim=8,
        qk_nope_head_dim=8,
        v_head_dim=16,
    )
    model = transformers.DeepseekV3ForCausalLM(config).eval()
    check(
        lambda ids: model(ids, use_cache=False).logits, torch.randint(0, 96, (2, 9)), tolerance=(1e-4, 1e-4)
    )


def by_einsum(x, experts, gate, up, down):
    hidden = F.silu(torch.einsum("ti,taoi->tao", x, gate[experts])) * torch.einsum(
        "ti,taoi->tao", x, up[experts]
    )
    return torch.einsum("tao,taio->tai", hidden, down[experts]).sum(1)


def weights_first(x, experts, gate, up, down):
    pairs, columns = experts.flatten(), x.repeat_interleave(experts.shape[1], 0)[..., None]
    return torch.bmm(down[pairs], F.silu(torch.bmm(gate[pairs], columns)) * torch.bmm(up[pairs], columns))


@pytest.mark.parametrize("function", [by_einsum, weights_first])
def test_gathered_experts_are_grouped(function):
    weights = torch.randn(6, 32, 64) / 8, torch.randn(6, 32, 64) / 8, torch.randn(6, 64, 32) / 8
    record = check(function, torch.randn(200, 64), torch.randint(0, 6, (200, 2)), *weights)
    assert record.explanation.count("groups its batches") == kernels(record, "gemm") == 2

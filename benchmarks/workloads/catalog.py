"""The workloads. Each imports its library and makes its inputs, and returns the step to run."""

import functools
from collections.abc import Callable
from typing import Any

import torch
import triton.language as tl
from torch.nn import functional

from benchmarks.workloads import vllm_kernels

Step = Callable[[], object]
DEVICE = "cuda"
WORKLOADS: dict[str, Callable[[], Step]] = {}


def workload(name: str, **sizes: object) -> Callable[[Callable[..., Step]], Callable[..., Step]]:
    def register(prepare: Callable[..., Step]) -> Callable[..., Step]:
        WORKLOADS[name] = functools.partial(prepare, **sizes)
        return prepare

    return register


def normal(*shape: int, dtype: Any = torch.bfloat16) -> Any:
    return torch.randn(shape, device=DEVICE).to(dtype)


def int32(values: Any) -> Any:
    return torch.as_tensor(values).to(DEVICE, torch.int32)


def training(function: Callable[..., Any], *inputs: Any, **named: Any) -> Step:
    """The forward and the backward pass."""
    for value in *inputs, *named.values():
        if torch.is_tensor(value) and value.is_floating_point():
            value.requires_grad_()

    def step() -> None:
        results = function(*inputs, **named)
        outputs = [each for each in torch.utils._pytree.tree_leaves(results) if each is not None]
        torch.autograd.backward(outputs, list(map(torch.randn_like, outputs)))

    return step


# flash-linear-attention. Shapes are batch, length, heads and width.


def _linear_attention_inputs(*shape: int) -> list[Any]:
    return [*(functional.normalize(normal(*shape), dim=-1) for _ in range(2)), normal(*shape)]


def _log_decay(*shape: int) -> Any:
    return functional.logsigmoid(3 + normal(*shape, dtype=torch.float32))


@workload("fla-gla", shape=(4, 4096, 16, 128))
def gated_linear_attention(shape: tuple[int, ...]) -> Step:
    from fla.ops.gla import chunk_gla

    return training(chunk_gla, *_linear_attention_inputs(*shape), g=_log_decay(*shape))


@workload("fla-gated-delta", shape=(4, 4096, 16, 128))
def gated_delta_rule(shape: tuple[int, ...]) -> Step:
    from fla.ops.gated_delta_rule import chunk_gated_delta_rule

    gates = {"g": _log_decay(*shape[:3]), "beta": normal(*shape[:3]).sigmoid()}
    return training(chunk_gated_delta_rule, *_linear_attention_inputs(*shape), **gates)


@workload("fla-attention", shape=(2, 8192, 16, 128))
def softmax_attention(shape: tuple[int, ...]) -> Step:
    from fla.ops.attn import parallel_attn

    return training(parallel_attn, *_linear_attention_inputs(*shape))


# torch.compile


def _training_compiled(model: Any, get_loss: Callable[[Any], Any]) -> Step:
    compiled = torch.compile(model.to(DEVICE))

    def step() -> None:
        with torch.autocast(DEVICE, torch.bfloat16):
            loss = get_loss(compiled)
        loss.backward()

    return step


@workload("torch-gpt2", family="GPT2", n_layer=2)
@workload(
    "torch-qwen2",
    family="Qwen2",
    num_hidden_layers=2,
    hidden_size=1536,
    intermediate_size=8960,
    num_attention_heads=12,
    num_key_value_heads=2,
)
def language_model(family: str, **sizes: int) -> Step:
    import transformers

    config = getattr(transformers, f"{family}Config")(use_cache=False, **sizes)
    model = transformers.AutoModelForCausalLM.from_config(config)
    # Left to find this out, the model logs a warning that splits the graph.
    model.loss_type = "ForCausalLM"
    tokens = torch.randint(config.vocab_size, [4, 1024], device=DEVICE)
    return _training_compiled(model, lambda run: run(input_ids=tokens, labels=tokens).loss)


@workload("torch-vit", architecture="vit_base_patch16_224", depth=2)
def image_model(architecture: str, **sizes: int) -> Step:
    import timm

    images = normal(128, 3, 224, 224, dtype=torch.float32)
    classes = torch.randint(1000, [len(images)], device=DEVICE)
    model = timm.create_model(architecture, **sizes)
    return _training_compiled(model, lambda run: functional.cross_entropy(run(images), classes))


@workload("flex-causal", window=8192)
@workload("flex-window", window=1024)
def flex(window: int, length: int = 8192) -> Step:
    from torch.nn.attention.flex_attention import create_block_mask, flex_attention

    def is_visible(batch: Any, head: Any, query: Any, key: Any) -> Any:
        return key <= query if window >= length else (key <= query) & (query - key < window)

    mask = create_block_mask(is_visible, None, None, length, length, device=DEVICE)
    q, k, v = (normal(1, heads, length, 128) for heads in (32, 8, 8))
    return training(torch.compile(flex_attention), q, k, v, block_mask=mask, enable_gqa=True)


# vLLM


@workload("vllm-mamba2", length=8192, heads=80, width=64, state=128)
def mamba2(length: int, heads: int, width: int, state: int) -> Step:
    ops = vllm_kernels.load("model_executor.layers.mamba.ops.ssd_combined", with_siblings=True)
    return functools.partial(
        ops.mamba_chunk_scan_combined_varlen,
        x=normal(length, heads, width),
        dt=normal(length, heads) - 4,
        A=-normal(heads, dtype=torch.float32).abs(),
        B=normal(length, 1, state),
        C=normal(length, 1, state),
        D=normal(heads, dtype=torch.float32),
        chunk_size=256,
        cu_seqlens=int32([0, length]),
        seq_idx=int32(torch.zeros(length)),
        out=normal(length, heads, width),
        dt_softplus=True,
    )


@workload("vllm-decode", sequences=48, queries=1, length=4096)
@workload("vllm-prefill", sequences=4, queries=1024, length=3072)
def paged_attention(sequences: int, queries: int, length: int, page: int = 16) -> Step:
    ops = vllm_kernels.load("attention.ops.triton_unified_attention")
    pages = sequences * length // page
    return functools.partial(
        ops.unified_attention,
        q=normal(sequences * queries, 32, 128),
        k=normal(pages, page, 8, 128),
        v=normal(pages, page, 8, 128),
        out=normal(sequences * queries, 32, 128),
        cu_seqlens_q=int32(torch.arange(sequences + 1) * queries),
        max_seqlen_q=queries,
        seqused_k=int32([length] * sequences),
        max_seqlen_k=length,
        block_table=int32(torch.randperm(pages).view(sequences, -1)),
        softmax_scale=128**-0.5,
        causal=True,
        window_size=(-1, -1),
        softcap=0,
        **dict.fromkeys(["q_descale", "k_descale", "v_descale"]),
    )


@workload("vllm-moe", tokens=1024, experts=64, top=6, hidden=2048, inner=1408)
def mixture_of_experts(tokens: int, experts: int, top: int, hidden: int, inner: int) -> Step:
    """The first of a layer's two matmuls."""
    ops = vllm_kernels.load("model_executor.layers.fused_moe.fused_moe")
    weights = normal(experts, 2 * inner, hidden)
    config = ops.get_default_config(tokens, experts, inner, hidden, top, None)
    # Each expert's rows fill whole blocks. The padding is one past the last row.
    routes, block = torch.rand(tokens, experts).argsort()[:, :top].flatten(), config["BLOCK_SIZE_M"]
    groups = routes.argsort().split(routes.bincount(minlength=experts).tolist())
    padded = [functional.pad(rows, [0, -len(rows) % block], value=len(routes)) for rows in groups]
    blocks = torch.tensor([len(rows) // block for rows in padded])
    return functools.partial(
        ops.invoke_fused_moe_kernel,
        A=normal(tokens, hidden),
        B=weights,
        C=normal(tokens, top, 2 * inner),
        sorted_token_ids=int32(torch.cat(padded)),
        expert_ids=int32(torch.repeat_interleave(blocks)),
        num_tokens_post_padded=int32([int(blocks.sum()) * block]),
        top_k=top,
        config=config,
        compute_type=tl.bfloat16,
        **dict.fromkeys(["A_scale", "B_scale", "B_zp", "topk_weights"]),
        **dict.fromkeys(["mul_routed_weight", "per_channel_quant", "use_fp8_w8a8"], False),
        **dict.fromkeys(["use_int8_w8a8", "use_int8_w8a16", "use_int4_w4a16"], False),
    )


@workload("vllm-block-fp8", m=2048, n=7168, k=2048)
def block_scaled_matmul(m: int, n: int, k: int, block: int = 128) -> Step:
    ops = vllm_kernels.load("model_executor.layers.quantization.utils.fp8_utils")
    a, b = (normal(rows, k, dtype=torch.float8_e4m3fn) for rows in (m, n))
    scales = [torch.rand(rows, k // block, device=DEVICE) for rows in (m, n // block)]
    return lambda: ops.w8a8_block_fp8_matmul(a, b, *scales, [block, block], torch.bfloat16)


@workload("vllm-awq", m=64, n=11008, k=4096)
def awq_matmul(m: int, n: int, k: int, group: int = 128) -> Step:
    ops = vllm_kernels.load("model_executor.layers.quantization.awq_triton")
    weights, zeros = (int32(torch.randint(1 << 31, [rows, n // 8])) for rows in (k, k // group))
    x, scales = normal(m, k, dtype=torch.float16), normal(k // group, n, dtype=torch.float16) / 64
    return lambda: ops.awq_gemm_triton(x, weights, scales, zeros, split_k_iters=8)


# Liger Kernel


def _liger() -> Any:
    from liger_kernel.transformers import functional

    return functional


@workload("liger-cross-entropy", rows=4096, classes=151936)
def cross_entropy(rows: int, classes: int) -> Step:
    targets = torch.randint(classes, [rows], device=DEVICE)
    return training(_liger().liger_cross_entropy, normal(rows, classes), targets)


@workload("liger-rms-norm", rows=16384, width=3584)
def rms_norm(rows: int, width: int) -> Step:
    return training(_liger().liger_rms_norm, normal(rows, width), normal(width), 1e-6)


@workload("liger-layer-norm", rows=16384, width=4096)
def layer_norm(rows: int, width: int) -> Step:
    weight, bias = normal(width), normal(width)
    return training(_liger().liger_layer_norm, normal(rows, width), weight, bias, 1e-5)


@workload("liger-swiglu", rows=8192, width=18944)
def swiglu(rows: int, width: int) -> Step:
    return training(_liger().liger_swiglu, normal(rows, width), normal(rows, width))


@workload("liger-rope", batch=2, length=8192)
def rotary_embedding(batch: int, length: int) -> Step:
    angles = normal(1, length, 128)
    rotate = functools.partial(_liger().liger_rope, cos=angles.cos(), sin=angles.sin())
    return training(rotate, *(normal(batch, heads, length, 128) for heads in (28, 4)))

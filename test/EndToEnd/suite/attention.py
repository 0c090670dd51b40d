"""Loops in which one dot feeds another."""

import numpy as np

from suite import ir
from suite.case import Buffer, Case, Random, cases, ceil_div, output, requesting
from suite.ir import Value
from suite.matrix import Matrix, small
from utils.dtypes import Array

SCALE, CAP = 0.25, 4


def _weights(q: Array, k: Array, is_causal: bool, is_capped: bool = False) -> tuple[Array, Array]:
    """The softmax of the scores, and the logarithm of each row's divisor."""
    scores = q @ k.swapaxes(-1, -2) * SCALE
    powers = np.exp(np.tanh(scores / CAP) * CAP if is_capped else scores)
    powers = np.tril(powers) if is_causal else powers
    totals = powers.sum(-1, keepdims=True)
    return powers / totals, np.log(totals)


def _dot(a: Value, b: Value) -> Value:
    return ir.dot(a, b, ir.full((a.shape[0], b.shape[1]), 0, "f32"))


@cases(
    ["full", "masks", (64, 32, 16), 20],
    ["full", "masks", (128, 16, 32), 150],
    ["full", "descriptors", (64, 32, 64), 100],
    ["full", "masks", (64, 64, 128), 130],
    ["capped", "masks", (128, 128, 64), 256],
    ["causal", "masks", (64, 32, 16), 150],
    ["causal", "blocks", (128, 64, 16), 260],
)
def forward(random: Random, kind: str, style: str, tile: ir.Shape, length: int) -> Case:
    """`tile` counts queries, keys and features. A causal kernel has a loop for the diagonal."""
    height, width, depth = tile
    heads = 2

    def kernel(q: Value, k: Value, v: Value, y: Value, n: Value) -> None:
        def head(base: Value, rows: int) -> Matrix:
            start = base + ir.program_id("y") * n * depth
            return Matrix(start, (n, depth), depth, (rows, depth), style)

        first = ir.program_id("x") * height
        queries = head(q, height).load(first, 0)

        def key_loop(
            start: ir.Operand, stop: Value, limit: Value | None, *state: Value
        ) -> list[Value]:
            def step(at: Value, peak: Value, total: Value, mixed: Value) -> list[Value]:
                scores = _dot(queries, head(k, width).load(at, 0).permute(1, 0)) * SCALE
                if kind == "capped":
                    scores = ir.elementwise("math.tanh", scores / CAP) * CAP
                if limit:
                    scores = ir.where(at + ir.arange(width) < limit, scores, -np.inf)
                higher = ir.maximum(peak, ir.reduce(scores, 1, ir.maximum))
                powers, decay = ir.exp(scores - higher.expand(1)), ir.exp(peak - higher)
                total = total * decay + ir.reduce(powers, 1)
                mixed = ir.dot(
                    powers.to("f16"), head(v, width).load(at, 0), mixed * decay.expand(1)
                )
                return [higher, total, mixed]

            return ir.loop(start, stop, width, step, *state)

        state = [ir.full((height,), value, "f32") for value in (-np.inf, 0)]
        state.append(ir.full((height, depth), 0, "f32"))
        if kind == "causal":
            state = key_loop(0, first, None, *state)
            state = key_loop(
                first, first + height, (first + 1 + ir.arange(height)).expand(1), *state
            )
        else:
            state = key_loop(0, n, None if kind == "capped" else n, *state)
        head(y, height).store(first, 0, state[2] / state[1].expand(1))

    q, k, v = random.values("f16", 3, heads, length, depth)
    y = output("f16", _weights(q, k, kind == "causal", kind == "capped")[0] @ v)
    inputs = (Buffer("f16", values) for values in (q, k, v))
    grid = ceil_div(length, height), heads, 1
    return Case(kernel, grid, *inputs, y, length, tensor_maps=kind != "capped" or None)


@cases(
    *(["full", *shape] for shape in ((128, 2), (128, 8), (160, 4), (115, 4), (112, 4))),
    ["causal", 256, 2],
    ["causal", 192, 4],
)
def widened(random: Random, kind: str, length: int, factor: int) -> Case:
    """An iteration takes several tiles of keys, but for the lengths that leave a group short."""
    return requesting(f"widen_dots={factor}", forward(random, kind, "masks", (64, 16, 16), length))


@cases([9, "constant"], [30, "constant"], [30, "argument"])
def window(random: Random, digits: int, scale_kind: str) -> Case:
    """A finite mask hides the first keys from the last queries, whose maximum is then huge."""
    length, depth, tile, reach, scale = 192, 16, 64, 40, 0.18

    def kernel(q: Value, k: Value, v: Value, y: Value, n: Value, given: Value) -> None:
        def rows(base: Value) -> Matrix:
            return Matrix(base, (n, depth), depth, (tile, depth))

        first, factor = ir.program_id() * tile, scale if scale_kind == "constant" else given
        queries = rows(q).load(first, 0)

        def step(at: Value, peak: Value, total: Value, mixed: Value) -> list[Value]:
            behind = (first + ir.arange(tile)).expand(1) - (at + ir.arange(tile))
            scores = _dot(queries, rows(k).load(at, 0).permute(1, 0))
            scores = ir.where((behind >= 0) & (behind < reach), scores, -(10.0**digits))
            higher = ir.maximum(peak, ir.reduce(scores, 1, ir.maximum) * factor)
            powers, decay = ir.exp(scores * factor - higher.expand(1)), ir.exp(peak - higher)
            mixed = ir.dot(powers.to("f16"), rows(v).load(at, 0), mixed * decay.expand(1))
            return [higher, total * decay + ir.reduce(powers, 1), mixed]

        state = [ir.full((tile,), value, "f32") for value in (-np.inf, 0)]
        _, total, mixed = ir.loop(0, n, tile, step, *state, ir.full((tile, depth), 0, "f32"))
        rows(y).store(first, 0, mixed / total.expand(1))

    q, k, v = random.values("f16", 3, length, depth)
    powers = np.triu(np.tril(np.exp(q @ k.T * scale)), 1 - reach)
    y = output("f16", powers / powers.sum(1, keepdims=True) @ v)
    inputs = (Buffer("f16", values) for values in (q, k, v))
    return Case(kernel, length // tile, *inputs, y, length, scale)


@cases("queries", "keys")
def backward(random: Random, held: str) -> Case:
    """A program holds queries and accs their gradient, or keys and accs theirs and the values'."""
    length, depth, height, width = 128, 16, 64, 32

    def kernel(*arguments: Value) -> None:
        q, k, v, dy, logs, means, n, *gradients = arguments
        first = ir.program_id() * height

        def rows(base: Value, count: int) -> Matrix:
            return Matrix(base, (n, depth), depth, (count, depth))

        mine, theirs = ((q, dy), (k, v)) if held == "queries" else ((k, v), (q, dy))
        kept = [rows(base, height).load(first, 0) for base in mine]

        def step(at: Value, *accs: Value) -> list[Value]:
            other = [rows(base, width).load(at, 0) for base in theirs]
            query = (
                (first + ir.arange(height)).expand(1)
                if held == "queries"
                else at + ir.arange(width)
            )
            weights = ir.exp(_dot(kept[0], other[0].permute(1, 0)) * SCALE - ir.load(logs + query))
            slopes = weights * (_dot(kept[1], other[1].permute(1, 0)) - ir.load(means + query))
            lefts = slopes * SCALE, weights
            return [ir.dot(lefts[i].to("f16"), other[i], total) for i, total in enumerate(accs)]

        zeros = [ir.full((height, depth), 0, "f32") for _ in gradients]
        for base, total in zip(gradients, ir.loop(0, n, width, step, *zeros), strict=True):
            rows(base, height).store(first, 0, total)

    q, k, v, dy = random.values("f16", 4, length, depth)
    weights, logs = _weights(q, k, is_causal=False)
    means = (weights @ v * dy).sum(1, keepdims=True)
    slopes = weights * (dy @ v.T - means) * SCALE
    gradients = [slopes @ k] if held == "queries" else [slopes.T @ q, weights.T @ dy]
    inputs = [Buffer("f16", values) for values in (q, k, v, dy)]
    inputs += [Buffer("f32", logs), Buffer("f32", means)]
    outputs = (output("f16", values) for values in gradients)
    return Case(kernel, length // height, *inputs, length, *outputs, tensor_maps=True)


@cases()
def computed_keys(random: Random) -> Case:
    """Two ping-pong warpgroups wait for each other to negate the keys."""

    def kernel(q: Value, k: Value, v: Value, y: Value, n: Value) -> None:
        queries = ir.load(q + ir.offsets(128, 16))

        def step(at: Value, total: Value) -> Value:
            keys, values = (Matrix(base, (n, 16), 16, (16, 16)).load(at, 0) for base in (k, v))
            return ir.dot(_dot(queries, (0 - keys).permute(1, 0)).to("f16"), values, total)

        ir.store(y + ir.offsets(128, 16), ir.loop(0, n, 16, step, ir.full((128, 16), 0, "f32"))[0])

    q, k, v = small(random, 128, 16), small(random, 48, 16), small(random, 48, 16)
    inputs = (Buffer("f16", values) for values in (q, k, v))
    case = Case(kernel, 1, *inputs, output("f32", q @ -k.T @ v), 48, tensor_maps=True)
    case.facts["flags"] = ["--request=transfer=tma"]
    return case

"""Scaled softmaxes whose masks are huge but finite, in many spellings.

Some rows, or their first tiles, are wholly masked. A product that is fused in one place and rounded
in another then leaves a difference that overflows the exponential.
"""

import math

from fuzz.draft import Draft, Writer
from suite import ir
from suite.ir import Operand, Value


class Softmax(Writer):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self.height, self.width = self.pick([(64, 64), (1, 2048), (16, 32), (128, 128), (4, 256)])
        self.tiles = self.choices.between(1, 3)
        self.length = self.tiles * self.width
        self.rows = ir.arange(self.height).expand(1)
        self.has_dots = self.height >= 16 and self.chance(0.7)
        draft.case.facts["precision"] = "f16" if self.has_dots else None
        self.mask_value = self.pick([-1e30, -1e9, -1e20, -3e38, -1e12, -1e6])
        self.masking = self.pick(["before", "before", "after", "sum", "bias", "none"])
        scale = self.pick([0.18033688, 0.3, 0.1275, 0.37])
        if self.masking == "none":
            scale *= 1e29
        self.scale: Operand = draft.scalar(scale, "f32") if self.chance(0.5) else scale
        self.scales_peak = self.masking in ("before", "none") and self.chance(0.5)
        self.function = self.pick(["math.exp2", "math.exp"])
        self.negates = self.chance(0.2)
        # A row sees a window of columns, which may lie beyond the last.
        self.slope, self.start = self.pick([1, 3, 8]), self.pick([0, self.width, self.length])
        if self.has_dots:
            self.queries = ir.load(self.matrix("f16", self.height, 16))
            self.keys, self.values = (draft.buffer("f16", self.length * 16, "small") for _ in "kv")
        else:
            self.scores = self.matrix("f32", self.height, self.length, self.width)
        if self.masking == "bias":
            self.one = ir.load(draft.buffer("f32", 1, "small")) * 0.0 + 1.0

    def matrix(self, dtype: str, rows: int, pitch: int, columns: int | None = None) -> Value:
        base = self.draft.buffer(dtype, rows * pitch, "small")
        return base + (ir.arange(rows).expand(1) * pitch + ir.arange(columns or pitch))

    def block(self, base: Value, at: Operand) -> Value:
        return ir.load(base + ((ir.arange(self.width) + at).expand(1) * 16 + ir.arange(16)))

    def logits(self, at: Operand) -> tuple[Value, Value]:
        """The scaled and masked scores, and their maximum in each row."""
        if self.has_dots:
            zeros = ir.full((self.height, self.width), 0, "f32")
            x = ir.dot(self.queries, self.block(self.keys, at).permute(1, 0), zeros)
        else:
            x = ir.load(self.scores + at)
        past = ir.arange(self.width) + at - self.rows * self.slope - self.start
        is_seen = (past >= 0) & (past < 40)
        if self.masking == "before":
            x = ir.where(is_seen, x, self.mask_value)
        scaled = x * self.scale
        if self.masking == "after":
            scaled = ir.where(is_seen, scaled, self.mask_value)
        elif self.masking in ("sum", "bias"):
            # A sum with a smaller mask would round the scores coarsely, and differently if fused.
            bias = ir.where(is_seen, ir.full((), 0, "f32"), min(self.mask_value, -1e12))
            scaled = scaled + (bias * self.one if self.masking == "bias" else bias)
        if self.scales_peak:
            return scaled, ir.reduce(x, 1, ir.maximum) * self.scale
        return scaled, ir.reduce(scaled, 1, ir.maximum)

    def power(self, logits: Value, peak: Value) -> Value:
        if self.negates:
            return ir.elementwise(self.function, logits + (0.0 - peak))
        return ir.elementwise(self.function, logits - peak)

    def update(self, at: Value, peak: Value, total: Value, *mixed: Value) -> list[Value]:
        logits, highest = self.logits(at)
        higher = ir.maximum(peak, highest)
        powers, decay = self.power(logits, higher.expand(1)), self.power(peak, higher)
        state = [higher, total * decay + ir.reduce(powers, 1)]
        for acc in mixed:
            values = self.block(self.values, at)
            state.append(ir.dot(powers.to("f16"), values, acc * decay.expand(1)))
        return state


def generate(draft: Draft) -> None:
    writer = Softmax(draft)
    height, width = writer.height, writer.width
    state = [ir.full((height,), start, "f32") for start in (-math.inf, 0)]
    if writer.has_dots:
        state.append(ir.full((height, 16), 0, "f32"))
    peak, total, *mixed = ir.loop(0, draft.size(writer.length), width, writer.update, *state)
    if mixed:
        ir.store(writer.matrix("f32", height, 16), mixed[0] / total.expand(1))
        return

    shares = writer.matrix("f32", height, writer.length, width)

    def write(at: Value) -> None:
        ir.store(shares + at, writer.power(writer.logits(at)[0], peak.expand(1)) / total.expand(1))

    ir.loop(0, writer.length, width, write)

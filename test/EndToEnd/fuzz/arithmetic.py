"""Random elementwise ops and conversions whose results are defined for every operand."""

from collections.abc import Callable

from fuzz import exact
from fuzz.draft import Draft, Writer, part
from suite import ir
from suite.ir import Value
from utils.dtypes import bit_width, is_float

INTEGER_PREDICATES = ["slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge", "eq", "ne"]
FLOAT_PREDICATES = ["olt", "ole", "ogt", "oge", "oeq", "one", "ord", "ult", "uge", "une", "uno"]


def _cast(name: str, tile: Value, dtype: str) -> Value:
    return ir.op(f"arith.{name} {tile} : {tile.type} to $", dtype, tile.shape)


def _clamp(tile: Value, low: float, high: float, nan: str) -> Value:
    operands = ir.names(ir.broadcast(tile, low, high))
    return ir.op(f"tt.clampf {operands}, propagateNan = {nan} : $", tile.dtype, tile.shape)


class Arithmetic(Writer):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        # Kiln may fuse a product with a sum, so only exact products go without --no-fma.
        self.rounds_products = self.chance(0.5)

    @part
    def convert(self, tile: Value, dtype: str) -> Value:
        if dtype == tile.dtype:
            return tile
        if dtype == "i1":
            word = exact.hashed(tile)
            return (word & 5).equals(1) if self.chance(0.5) else word.to("i1")
        if tile.is_float and is_float(dtype):
            if tile.dtype == "f32" and dtype in ("f16", "bf16") and self.chance(0.2):
                return tile.cast(f"tt.fp_to_fp {tile}, rounding = rtz", dtype, tile.shape)
            return tile.to(dtype)
        if tile.is_float:
            return self.float_to_integer(tile, dtype)
        if is_float(dtype):
            return self.integer_to_float(tile, dtype)
        if bit_width(dtype) > bit_width(tile.dtype) and self.chance(0.4):
            return _cast("extsi" if tile.dtype == "i1" else "extui", tile, dtype)
        return tile.to(dtype)

    def float_to_integer(self, tile: Value, dtype: str) -> Value:
        if not self.chance(0.4):
            return exact.bits(tile).to(dtype)
        tile = tile.to("f32") if bit_width(tile.dtype) == 8 else tile
        limit = 0.75 * 2.0 ** min(bit_width(dtype) - 1, 15 if tile.dtype == "f16" else 63)
        if self.chance(0.3):
            return _cast("fptoui", _clamp(tile, 0, 2 * limit, "none"), dtype)
        return _clamp(tile, -limit, limit, "none").to(dtype)

    def integer_to_float(self, tile: Value, dtype: str) -> Value:
        if tile.dtype != "i1" and self.chance(0.5):
            return exact.small(tile, dtype, self.pick([8, 64, 4096]))
        if bit_width(dtype) > 8 and (tile.dtype == "i1" or self.chance(0.3)):
            return _cast("uitofp", tile, dtype)
        return tile.to(dtype)

    def compare(self, a: Value, b: Value) -> Value:
        return ir.compare(self.pick(FLOAT_PREDICATES if a.is_float else INTEGER_PREDICATES), a, b)

    @part
    def combine(self, a: Value, b: Value) -> Value:
        """An op on two tiles of one type."""
        if self.chance(0.15):
            return ir.where(self.compare(a, b), a, b)
        if self.chance(0.05):
            return self.compare(a, b)
        return self.combine_floats(a, b) if a.is_float else self.combine_integers(a, b)

    def combine_integers(self, a: Value, b: Value) -> Value:
        names = ["addi", "subi", "xori", "muli", "andi", "ori", "maxsi", "minsi", "maxui", "minui"]
        if a.dtype == "i1" or not self.chance(0.5):
            return ir.elementwise(f"arith.{self.pick(names)}", a, b)
        width = bit_width(a.dtype)

        def divide() -> Value:
            name = self.pick(["divsi", "remsi", "divui", "remui"])
            if self.chance(0.5):
                return ir.elementwise(f"arith.{name}", a, self.pick([3, 7, 8, 10, 127, -5, -16]))
            divisor = b >> self.choices.below(width)
            is_safe = (divisor > 0) | (divisor < -1)
            return ir.elementwise(f"arith.{name}", a, ir.where(is_safe, divisor, 3))

        def shift() -> Value:
            amount = b & (width - 1) if self.chance(0.5) else self.choices.below(width)
            return ir.elementwise(f"arith.{self.pick(['shli', 'shrsi', 'shrui'])}", a, amount)

        forms: list[Callable[[], Value]] = [
            shift,
            shift,
            divide,
            divide,
            lambda: ir.elementwise("tt.mulhiui", a, b),
            lambda: ir.elementwise("math.absi", a) ^ b,
        ]
        return self.pick(forms)()

    def combine_floats(self, a: Value, b: Value) -> Value:
        def multiply() -> Value:
            if self.rounds_products:
                self.draft.flags.add("--no-fma")
                product = a * b
            else:
                product = exact.small(a, a.dtype, 2) * exact.small(b, a.dtype, 4)
            return product + b if self.chance(0.5) else product

        def extreme() -> Value:
            name = self.pick(["maxnumf", "minnumf", "maximumf", "minimumf"])
            return exact.unsigned_zeros(ir.elementwise(f"arith.{name}", a, b))

        forms: list[Callable[[], Value]] = [lambda: a + b, lambda: a - b, multiply, extreme]
        unary = ["arith.negf", "math.absf"]
        if bit_width(a.dtype) > 8:
            unary += ["math.floor", "math.ceil"]
            forms.append(lambda: _clamp(a, -1.5, 6, self.pick(["none", "all"])) + b)
        forms.append(lambda: ir.elementwise(self.pick(unary), a) - b)
        if bit_width(a.dtype) >= 32:
            forms.append(lambda: ir.elementwise("math.fma", a, b, a))
            forms.append(lambda: ir.elementwise("tt.precise_divf", a, b))
            forms.append(lambda: ir.elementwise("tt.precise_sqrt", ir.maximum(a, 0.25)) + b)
        return self.pick(forms)()

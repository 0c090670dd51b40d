"""Makes a kernel count its own matrix operations, since its data may decide how long it loops."""

import math
import re

_DOT = re.compile(
    r"^ *%\S+ = tt\.dot .* : tensor<([\dx]+)x(\w+)> \* tensor<[\dx]*?(\d+)x[a-z]\w*> ->",
    re.MULTILINE,
)
# Tensor cores are twice as fast on operands of half the width.
_BYTES = {"f64": 8, "f32": 4, "f16": 2, "bf16": 2}


def add_counter(ir: str) -> str | None:
    """`ir` with a last argument, to whose i64 each dot adds twice its operations as bf16 would need
    them for the same time. None if there is no dot."""

    def count(dot: re.Match[str]) -> str:
        sizes = [*map(int, dot[1].split("x")), int(dot[3])]
        work, name = 2 * math.prod(sizes) * _BYTES.get(dot[2], 1), f"%dot.work.{dot.start()}"
        return (
            f"{name} = arith.constant {work} : i64\n"
            f"{name}.before = tt.atomic_rmw add, relaxed, gpu, %dot.work, {name}"
            f" : (!tt.ptr<i64>, i64) -> i64\n{dot[0]}"
        )

    counted, dots = _DOT.subn(count, ir)
    header = r"(tt\.func public .*?)(\) attributes .*\{$|\) \{$)"
    return (
        re.sub(header, r"\1, %dot.work: !tt.ptr<i64>\2", counted, count=1, flags=re.MULTILINE)
        if dots
        else None
    )

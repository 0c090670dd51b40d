"""Cases whose buffers take gigabytes."""

from suite.case import Case, Random, cases
from suite.edges import far_rows


@cases()
def offsets_past_2_to_the_31(random: Random) -> Case:
    return far_rows(1 << 29)

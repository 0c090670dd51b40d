"""The environment's variables, and what becomes of work that Kiln cannot take."""

import functools
import os
import warnings

from kiln._types import Error


class Refusal(Error):
    """Kiln cannot take a kernel, or this release of a library."""


def is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "on", "true", "yes")


def raise_if_strict(refusal: Refusal) -> None:
    if is_set("KILN_STRICT"):
        raise refusal


@functools.cache
def warn_of_fallback(refusal: str) -> None:
    warnings.warn(f"{refusal}\nTriton compiles it instead.", RuntimeWarning, stacklevel=1)

"""A `cached_property` for values that may have to wait for a model."""

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

T = TypeVar("T")


def cached_property(work_out: Callable[[Any], T]) -> functools.cached_property[T]:
    """Python 3.11's has one lock for all instances, so one thread's wait would be everyone's."""
    lazy = functools.cached_property(work_out)
    vars(lazy)["lock"] = nullcontext()
    return lazy

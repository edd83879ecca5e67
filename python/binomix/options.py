"""Checks of the options that several public functions share."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Literal, TypeAlias, TypeVar

import numpy as np

Alternative: TypeAlias = Literal["two-sided", "less", "greater"]
Guarantee: TypeAlias = Literal["proved", "simulated", "none"]

ALTERNATIVES: tuple[Alternative, ...] = ("two-sided", "less", "greater")

ChoiceT = TypeVar("ChoiceT", bound=str)


def check_choice(name: str, value: object, choices: Sequence[ChoiceT]) -> ChoiceT:
    for choice in choices:
        if isinstance(value, str) and value == choice:
            return choice
    raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False; got {value!r}")
    return bool(value)


def check_number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number; got {value!r}")
    return float(value)


def check_probability(name: str, value: object) -> float:
    """A number in [0, 1]."""
    number = check_number(name, value)
    if not 0 <= number <= 1:
        raise ValueError(f"{name} must be between 0 and 1; got {number:g}")
    return number


def check_level(name: str, value: object) -> float:
    """A number in (0, 1), such as a confidence level."""
    number = check_number(name, value)
    if not 0 < number < 1:
        raise ValueError(f"{name} must be strictly between 0 and 1; got {number:g}")
    return number


def check_whole(name: str, value: object, *, low: int, high: int) -> int:
    if not (isinstance(value, Integral) or check_number(name, value).is_integer()):
        raise ValueError(f"{name} must be a whole number; got {value!r}")
    whole = int(value)  # type: ignore[call-overload]
    if not low <= whole <= high:
        raise ValueError(f"{name} must be between {low:,} and {high:,}; got {whole:,}")
    return int(whole)

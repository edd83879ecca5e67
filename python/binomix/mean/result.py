"""What the results about a mean, or a difference of means, have in common."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from binomix.arrays import Bools, Floats, read_only
from binomix.mean.chunks import in_chunks
from binomix.mean.limits import Limits
from binomix.mean.methods import METHODS, Method
from binomix.mean.moments import WEIGHTS, Weights
from binomix.options import ALTERNATIVES, Alternative, Guarantee, check_choice, check_level
from binomix.results import (
    Columns,
    ConfidenceInterval,
    Result,
    format_level,
    format_table,
    format_value,
    plural,
)
from binomix.runtime import count_workers

PerSet: TypeAlias = Any
"""A number for one data set, or an array with a number for each data set of a batch."""

_RELATIONS = {"two-sided": "!=", "less": "<", "greater": ">"}
_GUARANTEES = {
    "proved": "coverage proved",
    "simulated": "coverage checked by simulation",
    "none": "may cover less than stated",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimate(Result):
    """An estimate with its interval and its test. Each figure is computed on first use."""

    _REPORTED: ClassVar[tuple[str, ...]]
    """The attributes that a subclass adds to the common ones."""

    alternative: Alternative
    confidence_level: float
    weights: Weights
    method: Method
    _workers: int | None
    _null: float
    _limits: Limits
    _shape: tuple[int, ...]
    _void: Bools

    @property
    def guarantee(self) -> Guarantee:
        return self._limits.guarantee

    @cached_property
    def estimate(self) -> PerSet:
        return self._per_set(self._limits.estimate)

    @cached_property
    def standard_error(self) -> PerSet:
        return self._per_set(np.sqrt(self._variance()))

    @cached_property
    def statistic(self) -> PerSet:
        estimate, variance = self._limits.estimate, self._variance()
        # Units that all agree have no standard error. That of independent trials stands in, at
        # the point midway to the null, where it is 0 only if the estimate is the null.
        midway = (estimate + self._null) / 2
        fallback = (midway - self._limits.least) * (1 - midway) / self._independent_trials()
        variance = np.where(variance > 0, variance, np.where(fallback > 0, fallback, 1))
        return self._per_set((estimate - self._null) / np.sqrt(variance))

    @cached_property
    def pvalue(self) -> PerSet:
        return self._per_set(
            self._compute(Limits.pvalue, self._limits, self._null, self.alternative)
        )

    def confidence_interval(
        self, confidence_level: float | None = None
    ) -> ConfidenceInterval[PerSet]:
        """The values that the test does not reject. It is one-sided if the alternative is.

        Parameters
        ----------
        confidence_level : float, optional
            By default the level given to the test, which is 0.95 unless stated.
        """
        return self._interval(Limits.interval, self._limits, confidence_level, self.alternative)

    def to_dict(self) -> dict[str, Any]:
        names = ("standard_error", "statistic", "df", "pvalue", *self._REPORTED)
        options = ("alternative", "confidence_level", "weights", "method", "guarantee")
        return {
            "estimate": self.estimate,
            **self.confidence_interval()._asdict(),
            **{name: getattr(self, name) for name in names},
            **self._further_figures(),
            **{name: getattr(self, name) for name in options},
        }

    def columns(self) -> Columns:
        """A row for each data set."""
        return {
            name: np.ravel(value) if np.ndim(value) else [value] * len(self._void)
            for name, value in self.to_dict().items()
        }

    def __repr__(self) -> str:
        level = format_level(self.confidence_level)
        method = f"{self.method}, {self.weights} weights ({_GUARANTEES[self.guarantee]})"
        claim = f"{self._symbol()} {_RELATIONS[self.alternative]} {self._null:g}"
        interval = self.confidence_interval()
        if self._shape or self._void.any():
            figures = {"estimate": self.estimate, **interval._asdict(), "pvalue": self.pvalue}
            title = f"{self._title()} in {plural(len(self._void), 'data set')}"
            table = format_table({k: np.ravel(v) for k, v in figures.items()}, max_rows=10)
            return f"{title}: {level} intervals, p-values for {claim}\n{table}\nMethod: {method}"
        low, high = map(format_value, interval)
        name, limits = {
            "two-sided": ("interval", f"{low} to {high}"),
            "greater": ("lower bound", low),
            "less": ("upper bound", high),
        }[self.alternative]
        error = format_value(self.standard_error)
        lines = {
            "estimate": f"{format_value(self.estimate)} (standard error {error})",
            f"{level} {name}": limits,
            "p-value": f"{self.pvalue:.4g} for {claim}",
            **self._further_lines(),
            "method": method,
        }
        return "\n".join(
            [format_lines(f"{self._title()}, {self._size()}", lines), *self._remarks()]
        )

    def _interval(
        self, limits: Callable[..., ArrayLike], data: object, level: float | None, *options: object
    ) -> ConfidenceInterval[PerSet]:
        level = self.confidence_level if level is None else check_level("confidence_level", level)
        return ConfidenceInterval(*map(self._per_set, self._compute(limits, data, level, *options)))

    def _compute(
        self, function: Callable[..., ArrayLike], data: object, *options: object
    ) -> Floats:
        return in_chunks(
            lambda part: function(part, *options), data, len(self._void), self._workers
        )

    def _per_set(self, values: NDArray[Any]) -> PerSet:
        if self._void.any():
            values = np.where(self._void, np.nan, values)
        return read_only(values.reshape(self._shape)) if self._shape else values.item()

    @abstractmethod
    def _variance(self) -> Floats: ...

    @abstractmethod
    def _independent_trials(self) -> Floats: ...

    @abstractmethod
    def _title(self) -> str: ...

    @abstractmethod
    def _symbol(self) -> str: ...

    @abstractmethod
    def _size(self) -> str: ...

    def _further_figures(self) -> dict[str, Any]:
        return {}

    def _further_lines(self) -> dict[str, str]:
        return {}

    def _remarks(self) -> list[str]:
        return []


def check_options(
    alternative: Alternative,
    confidence_level: float,
    weights: Weights,
    method: Method,
    workers: int | None,
) -> dict[str, Any]:
    """The options that every `Estimate` records."""
    return {
        "alternative": check_choice("alternative", alternative, ALTERNATIVES),
        "confidence_level": check_level("confidence_level", confidence_level),
        "weights": check_choice("weights", weights, WEIGHTS),
        "method": check_choice("method", method, METHODS),
        "_workers": None if workers is None else count_workers(workers),
    }


def format_lines(title: str, lines: dict[str, str]) -> str:
    width = max(map(len, lines))
    return "\n".join([title, *(f"  {label:{width}}  {text}" for label, text in lines.items())])

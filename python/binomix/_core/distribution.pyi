from collections.abc import Sequence

from binomix._core import Runner
from binomix.arrays import Floats
from binomix.distribution.one_sided import Resampling
from binomix.distribution.sides import Side

__all__ = ["cut_test"]

def cut_test(
    runner: Runner,
    sides: Sequence[Side],
    alpha: float | None,
    statistic: str,
    resampling: Resampling,
) -> list[tuple[float, Floats]]: ...

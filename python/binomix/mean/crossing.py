"""Root finding, for all the data sets of a batch at once."""

from collections.abc import Callable

import numpy as np

from binomix.arrays import Floats
from binomix.mean.chunks import take


def find_crossing(
    falling: Callable[..., Floats], low: Floats, high: Floats, *data: object, within: float = 1e-30
) -> Floats:
    """Where each element of `falling(x, *data)` stops being positive, or else the nearer end.

    This is Chandrupatla's method, which SciPy vectorises only from version 1.15. It stops at 13
    digits, or `within` the crossing.
    """
    # `new` and `old` bracket the crossing, and `past` is the point that was dropped last.
    new, f_new, old, f_old = low, falling(low, *data), high, falling(high, *data)
    root = np.where(f_old > 0, high, low)
    active = (f_new > 0) & (f_old <= 0)
    step = np.full_like(low, 0.5)
    while active.any():
        trial = np.where(active, new + step * (old - new), root)
        sets = slice(None) if active.all() else np.flatnonzero(active)
        f_trial = f_new.copy()
        f_trial[sets] = falling(trial[sets], *take(data, sets))
        same_side = (f_trial > 0) == (f_new > 0)
        past, f_past = np.where(same_side, new, old), np.where(same_side, f_new, f_old)
        old, f_old = np.where(same_side, old, new), np.where(same_side, f_old, f_new)
        new, f_new = trial, f_trial
        root = np.where(active, np.where(np.abs(f_new) < np.abs(f_old), new, old), root)
        with np.errstate(all="ignore"):
            least_step = (1e-13 * np.abs(new) + within) / np.abs(old - new)
            place, height = (new - old) / (past - old), (f_new - f_old) / (f_past - f_old)
            smooth = (height**2 < place) & ((1 - height) ** 2 < 1 - place)
            quadratic = f_new / (f_old - f_new) * f_past / (f_old - f_past)
            quadratic += (
                (past - new) / (old - new) * f_new / (f_past - f_new) * f_old / (f_past - f_old)
            )
        active &= least_step < 0.5
        least_step = np.where(active, least_step, 0.5)
        step = np.clip(np.where(smooth, quadratic, 0.5), least_step, 1 - least_step)
    return root

"""The second stage: a smooth correction to the log density, by penalised likelihood."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_expit

from binomix.arrays import Floats
from binomix.fit.candidates import normalise
from binomix.fit.cells import Cells

TERMS = 20

_MAX_STEPS = 60
_TOLERANCE = 0.01


class Solution(NamedTuple):
    coefficients: Floats
    masses: Floats
    log_evidence: float
    """Laplace's approximation, relative to no correction."""


@dataclass(frozen=True, eq=False)
class Tilt:
    """Masses proportional to base * exp(basis @ coefficients), with normal coefficients."""

    cells: Cells
    log_base: Floats
    basis: Floats

    def solve(
        self, amplitude: float, start: Floats, *, units: Floats, centre: Floats | float = 0.0
    ) -> Solution:
        """The posterior mode, for a prior with this standard deviation and centre."""
        likelihood, basis, precision = self.cells.likelihood, self.basis, amplitude**-2
        total = units.sum()
        untilted = likelihood @ normalise(self.log_base)

        def evaluate(coefficients: Floats) -> tuple[float, Floats, Floats]:
            masses = normalise(self.log_base + basis @ coefficients)
            marginal = likelihood @ masses
            offset = coefficients - centre
            height = units @ np.log(marginal / untilted) - precision * (offset @ offset) / 2
            return float(height), masses, marginal

        coefficients = start
        height, masses, marginal = evaluate(coefficients)
        for _ in range(_MAX_STEPS):
            surplus = masses * ((units / marginal) @ likelihood - total)
            gradient = surplus @ basis - precision * (coefficients - centre)
            centred = basis - masses @ basis
            scores = likelihood @ (masses[:, None] * centred) / marginal[:, None]
            information = (scores.T * units) @ scores - (centred.T * surplus) @ centred
            # A mixture's log likelihood is not concave: upward curvature is turned over.
            curvatures, axes = np.linalg.eigh(information)
            step = axes @ (gradient @ axes / (np.abs(curvatures) + precision))
            if gradient @ step < _TOLERANCE:
                break
            step /= max(1, np.abs(centred @ step).max() / 20)
            for _ in range(20):
                trial = evaluate(coefficients + step)
                if trial[0] > height:
                    break
                step /= 2
            else:
                break
            coefficients = coefficients + step
            height, masses, marginal = trial
        occam = np.log1p(np.maximum(curvatures, 0) / precision).sum() / 2
        return Solution(coefficients, masses, height - occam)


def make_tilt(cells: Cells, beta_masses: Floats) -> Tilt:
    """Cosines along an axis that is stretched wherever the first stage or the units have mass."""
    middles, units = cells.middles, cells.rows.units
    jeffreys = cells.widths * np.exp((log_expit(middles) + log_expit(-middles)) / 2)
    alone = cells.likelihood * jeffreys / (cells.likelihood @ jeffreys)[:, None]
    # No unit may vouch for a cell by itself, or its interval would count its own data twice.
    unshrunk = np.maximum(units @ alone - alone.max(axis=0), 0) / units.sum()
    # Traces of the unshrunk units and of every rate let the fit reach what no beta explains.
    base = beta_masses + (unshrunk + jeffreys / jeffreys.sum()) * 0.05 / (units.sum() + 10)

    spacing = np.cbrt(base * cells.widths**2)
    lengths = spacing / spacing.sum() + unshrunk
    position = (np.cumsum(lengths) - lengths / 2) / lengths.sum()
    orders = np.arange(1, TERMS + 1)
    basis = np.cos(np.pi * position[:, None] * orders) / (1 + (orders / 3) ** 2)
    return Tilt(cells, np.log(base), basis)

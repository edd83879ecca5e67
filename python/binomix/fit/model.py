"""The fit to units that are taken to share one distribution of rates."""

from dataclasses import dataclass

import numpy as np

from binomix.arrays import Floats
from binomix.fit.beta import weigh_betas
from binomix.fit.candidates import Candidates, normalise
from binomix.fit.cells import Rows, make_cells
from binomix.fit.tilt import TERMS, Solution, Tilt, make_tilt

_AMPLITUDES = (0.3, 1.0, 3.0, 10.0, 30.0)
_REFITS = 40
# In units of the posterior's variance. Refits at 1 miss some of the doubt about a mode's width.
_REFIT_VARIANCE = 2
_SLICES = 8


@dataclass(frozen=True, eq=False)
class Model:
    """An average over the betas and their corrections of each amplitude."""

    betas: Candidates
    tilt: Tilt
    solutions: tuple[Solution, ...]
    weights: Floats
    """Of the betas, and then of each solution."""

    @property
    def edges(self) -> Floats:
        return self.tilt.cells.edges

    def cdf_points(self) -> tuple[Floats, Floats]:
        """Logits and the CDF at them. Each cell's mass leans towards its denser neighbour."""
        cells = self.tilt.cells
        masses = self.weights @ np.array([self.betas.mean, *(s.masses for s in self.solutions)])
        starts = cells.edges[:-1, None] + cells.widths[:, None] * np.arange(_SLICES) / _SLICES
        middles = starts + cells.widths[:, None] / (2 * _SLICES)
        within = normalise(np.interp(middles, cells.middles, np.log(masses / cells.widths)))
        return np.append(starts, cells.edges[-1]), np.append(0, np.cumsum(masses[:, None] * within))

    def candidates(self) -> Candidates:
        """Distributions that the data leave plausible: the betas, and perturbed refits."""
        # The seed is part of the method, which is a function of the counts alone.
        generator = np.random.default_rng(0)
        units = self.tilt.cells.rows.units
        masses, weights = [self.betas.masses], [self.weights[0] * self.betas.weights]
        for amplitude, solution, weight in zip(
            _AMPLITUDES, self.solutions, self.weights[1:], strict=False
        ):
            refits = round(weight * _REFITS)
            for _ in range(refits):
                refit = self.tilt.solve(
                    amplitude,
                    solution.coefficients,
                    units=generator.gamma(units / _REFIT_VARIANCE, _REFIT_VARIANCE),
                    centre=generator.normal(0, amplitude * _REFIT_VARIANCE**0.5, TERMS),
                )
                masses.append(refit.masses[None])
                weights.append(np.array([weight / refits]))
        joined = np.concatenate(weights)
        return Candidates(np.concatenate(masses), joined / joined.sum())


def fit_model(rows: Rows) -> Model:
    cells = make_cells(rows)
    betas = weigh_betas(cells)
    tilt = make_tilt(cells, betas.mean)
    solutions: list[Solution] = []
    evidence = [0.0]
    for amplitude in _AMPLITUDES:
        start = solutions[-1].coefficients if solutions else np.zeros(TERMS)
        solutions.append(tilt.solve(amplitude, start, units=cells.rows.units))
        # Larger corrections are less likely beforehand, which decides when the data cannot.
        evidence.append(solutions[-1].log_evidence - max(np.log(amplitude), 0))
        if evidence[-1] < max(evidence) - 1.5:
            break
    return Model(betas, tilt, tuple(solutions), normalise(np.array(evidence)))

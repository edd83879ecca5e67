"""A smooth estimate of the distribution of the units' true rates, and what it says of each unit.

`strata` groups the units, `cells` reduces each group to likelihoods, and `model` fits those in two
stages, `beta` and `tilt`. `posterior` and `flags` then fill the `table` of units.
"""

from binomix.fit.fitted import FittedDistribution, fit_counts, fit_distribution
from binomix.fit.table import UnitTable

__all__ = ["FittedDistribution", "UnitTable", "fit_counts", "fit_distribution"]

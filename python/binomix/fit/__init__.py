"""A smooth estimate of the distribution of the units' true rates, and what it says of each unit."""

from binomix.fit.fitted import FittedDistribution, fit_counts, fit_distribution

__all__ = ["FittedDistribution", "fit_counts", "fit_distribution"]

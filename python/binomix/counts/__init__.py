"""Successes and trials per unit: the validated input of every analysis."""

from binomix.counts.validated import Counts, Tally, validate_counts

__all__ = ["Counts", "Tally", "validate_counts"]

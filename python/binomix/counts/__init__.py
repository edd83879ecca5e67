"""Successes and trials per unit: the validated input of every analysis."""

from binomix.counts.by_unit import count_by_unit
from binomix.counts.unit_counts import UnitCounts
from binomix.counts.validated import Counts, Tally, validate_counts

__all__ = ["Counts", "Tally", "UnitCounts", "count_by_unit", "validate_counts"]

"""Yekutieli's Mean Most Powerful statistic, and its test."""

from binomix.distribution.mmp.prior import MMP
from binomix.distribution.mmp.statistic import mmp_statistic
from binomix.distribution.mmp.test import MmpTest

__all__ = ["MMP", "MmpTest", "mmp_statistic"]

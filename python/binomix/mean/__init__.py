"""The mean of the units' true rates.

Counts become `moments`; a method (`auto`, `survey` or `gaffke`) turns those into `limits`, from
which a `result` reads both its interval and its p-value.
"""

from binomix.mean.one_sample import ProportionTest, proportion_test

__all__ = ["ProportionTest", "proportion_test"]

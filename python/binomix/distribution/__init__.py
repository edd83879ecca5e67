"""The distribution of the units' true rates: bands, tests and a fitted estimate."""

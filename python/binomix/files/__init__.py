"""Counts from files as people have them."""

from binomix.files.reading import read_counts

__all__ = ["read_counts"]

"""Counts from files as people have them.

A file flows through `sources` (any kind of file as text), `layout` (its header and columns),
`table` (the chosen rows, read by the rules in `cells`) and `counting`.
"""

from binomix.files.counting import CountsFile
from binomix.files.options import ReadOptions
from binomix.files.reading import read_counts

__all__ = ["CountsFile", "ReadOptions", "read_counts"]

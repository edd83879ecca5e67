from collections.abc import Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray

from binomix._core import Runner
from binomix.arrays import Bools, Ints

__all__ = ["Table", "code_objects", "code_strings", "group_bytes", "group_integers", "head", "scan"]

@final
class Table:
    @property
    def cells(self) -> list[list[str]]: ...
    @property
    def codes(self) -> list[Ints]: ...
    @property
    def starts(self) -> Ints: ...
    @property
    def repeats(self) -> Ints: ...
    @property
    def first_short(self) -> int | None: ...
    @property
    def first_long(self) -> int | None: ...

def head(text: bytes, start: int, separator: int, limit: int) -> list[tuple[int, list[str]]]: ...
def scan(
    runner: Runner,
    text: bytes,
    start: int,
    separator: int,
    width: int,
    columns: Sequence[int],
    merge: bool,
) -> Table: ...
def group_integers(labels: Ints, outcomes: Bools) -> list[Ints]: ...
def group_bytes(labels: NDArray[np.uint8], width: int, outcomes: Bools) -> list[Ints]: ...
def code_strings(bytes: NDArray[np.uint8], offsets: Ints) -> Ints: ...
def code_objects(labels: NDArray[np.object_]) -> Ints: ...

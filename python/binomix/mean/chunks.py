"""Work on a batch in chunks of data sets, which keeps it in cache and shares it out."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from binomix.arrays import Floats, Ints
from binomix.runtime import count_workers

CHUNK_SETS = 16384

DataT = TypeVar("DataT")


def take(data: DataT, sets: slice | Ints) -> DataT:
    """Some data sets of an array, or of all the arrays inside a tuple or a dataclass."""
    part: Any = data
    if isinstance(data, np.ndarray):
        part = data[sets]
    elif isinstance(data, tuple):
        part = tuple(take(item, sets) for item in data)
    elif is_dataclass(data):
        part = replace(part, **{f.name: take(getattr(data, f.name), sets) for f in fields(data)})
    return part  # type: ignore[no-any-return]


def in_chunks(
    function: Callable[[DataT], ArrayLike], data: DataT, sets: int, workers: int | None
) -> Floats:
    """`function(data)`, whose last axis runs over the data sets."""
    if sets <= CHUNK_SETS:
        return np.asarray(function(data))
    # Equal chunks, as many for each thread, keep all of them busy to the end.
    threads = min(count_workers(workers), -(-sets // CHUNK_SETS))
    size = -(-sets // (threads * (sets // (threads * CHUNK_SETS) or 1)))
    chunks = [take(data, slice(start, start + size)) for start in range(0, sets, size)]
    # NumPy, SciPy and the core all release the GIL.
    with ThreadPoolExecutor(threads) as pool:
        return np.concatenate(list(pool.map(function, chunks)), axis=-1)

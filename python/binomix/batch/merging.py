"""Joins the shards of a batch, once they are all there."""

import os
from pathlib import Path

from binomix.batch.checkpoint import SHARD_FILES, Saved, header_difference, read_shard
from binomix.batch.result import BatchResult


def merge_shards(*checkpoints: str | os.PathLike[str]) -> BatchResult:
    """Join the shards of a batch into the table that one run would have given.

    Parameters
    ----------
    *checkpoints : str or path
        The checkpoint folders, or the shards' files.

    Returns
    -------
    BatchResult
        Its keys are text, as the checkpoint has them.

    Raises
    ------
    ValueError
        If a shard is missing, unfinished, or from another batch.

    Examples
    --------
    >>> import binomix as bx
    >>> from binomix.batch import merge_shards
    >>> data = {"north": ([3, 5, 4], 10), "south": ([7, 9, 8], 10)}
    >>> for index in range(2):
    ...     _ = bx.run_batch(bx.proportion_test, data, rng=1, shard=(index, 2), checkpoint="parts")
    >>> merge_shards("parts").table["key"]
    ['north', 'south']
    """
    shards = _read_shards(checkpoints)
    places = [
        (position, key, shard.outcomes[key])
        for shard in shards
        for key, position in (shard.positions or {}).items()
    ]
    places.sort(key=lambda place: place[:2])
    return BatchResult.join((place[1:] for place in places), shards[0].header["seed"])


def _read_shards(checkpoints: tuple[str | os.PathLike[str], ...]) -> list[Saved]:
    """All the shards of one batch, each finished."""
    paths = [
        path
        for given in map(Path, checkpoints)
        for path in (sorted(given.glob(SHARD_FILES)) if given.is_dir() else [given])
    ]
    shards: dict[int, tuple[Path, Saved]] = {}
    for path in dict.fromkeys(paths):
        with path.open("rb") as file:
            saved = read_shard(file, path)
        if not saved.header:
            continue
        first_path, first = next(iter(shards.values()), (path, saved))
        if difference := header_difference(first.header, saved.header):
            raise ValueError(f"{first_path} is from another batch than {path}: {difference}")
        if (twin := shards.setdefault(saved.header["shard"], (path, saved))[0]) != path:
            raise ValueError(f"{twin} and {path} are the same shard")
    if not shards:
        raise ValueError(f"there is no shard in {', '.join(map(str, checkpoints))}")
    count = first.header["shards"]
    lacking = {
        "missing": [index for index in range(count) if index not in shards],
        "unfinished": sorted(
            index for index, (_, saved) in shards.items() if saved.positions is None
        ),
    }
    if problems := [
        f"{state}: {_ranges(indices)}" for state, indices in lacking.items() if indices
    ]:
        raise ValueError(f"cannot merge until all {count} shards have run; {'; '.join(problems)}")
    return [saved for _, saved in shards.values()]


def _ranges(indices: list[int]) -> str:
    """Sorted numbers as a job array takes them: 0-3,7."""
    present = set(indices)
    starts = (index for index in indices if index - 1 not in present)
    ends = (index for index in indices if index + 1 not in present)
    return ",".join(f"{a}-{b}" if a < b else str(a) for a, b in zip(starts, ends, strict=True))

"""One analysis over many data sets.

`datasets` gives each its key, `engine` leaves out those that a `checkpoint` already has,
`execution` runs the others as `tasks`, and `result` joins their rows into one table.
"""

from binomix.batch.checkpoint import merge_shards
from binomix.batch.functions import run_batch
from binomix.batch.result import BatchResult

__all__ = ["BatchResult", "merge_shards", "run_batch"]

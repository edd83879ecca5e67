"""Chooses where tasks run: on the user's executor, on threads, or in local processes."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from threadpoolctl import threadpool_limits

from binomix.batch.execution import Finishing, feed
from binomix.batch.tasks import Analysis, Task
from binomix.runtime import count_workers

_SECONDS_TO_JUDGE_THREADS = 0.5
_LEAST_BUSY_SHARE = 0.7
_SECONDS_WORTH_PROCESSES = 2
# The most that Windows allows in one pool.
_MAX_PROCESSES = 61


class _OneBlasThread:
    """The data sets already fill the cores, so linear algebra gets no threads of its own.

    The limit is the whole process's, so the last batch to end is the one that lifts it.
    """

    def __init__(self) -> None:
        self._lock, self._batches, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            self._limit.enter_context(threadpool_limits(1))
            self._batches += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._batches -= 1
            if not self._batches:
                self._limit.close()


_ONE_BLAS_THREAD = _OneBlasThread()


def as_executor(executor: Any) -> Executor | None:
    if hasattr(executor, "get_executor"):
        executor = executor.get_executor(pure=False)
    if executor is not None and not callable(getattr(executor, "submit", None)):
        raise TypeError(
            f"executor must be a concurrent.futures.Executor or a Dask Client; got {executor!r}"
        )
    checked: Executor | None = executor
    return checked


def execute(
    analysis: Analysis,
    tasks: Iterator[Task],
    count: int | None,
    executor: Executor | None,
    workers: int | None,
    *,
    may_spawn: bool,
) -> Finishing:
    """Only a program of our own `may_spawn`: new processes would run a user's script again."""
    with _ONE_BLAS_THREAD:
        if executor is not None:
            threads = 1 if workers is None else count_workers(workers)
            yield from feed(executor, analysis, tasks, count, threads)
            return
        cores = count_workers(workers)
        at_once = max(1, min(cores, cores if count is None else count))
        trial = _Trial(count or 0, at_once)
        on_threads = trial.while_threads_pay(tasks) if may_spawn and at_once > 1 else tasks
        pool = ThreadPoolExecutor(at_once, thread_name_prefix="binomix")
        yield from _feed_own(pool, analysis, on_threads, count, cores // at_once)
        if trial.left:
            yield from _feed_own(_processes(at_once), analysis, tasks, trial.left, 1)


class _Trial:
    """Notices when threads leave cores idle, as an analysis that runs mostly in Python does."""

    def __init__(self, count: int, threads: int) -> None:
        self._count, self._threads = count, threads
        self.left = 0

    def while_threads_pay(self, tasks: Iterator[Task]) -> Iterator[Task]:
        start, cpu_start = time.perf_counter(), time.process_time()
        for sent, task in enumerate(tasks, start=1):
            yield task
            elapsed, left = time.perf_counter() - start, self._count - sent
            if (
                elapsed > _SECONDS_TO_JUDGE_THREADS
                and elapsed / sent * left > _SECONDS_WORTH_PROCESSES
                and time.process_time() - cpu_start < _LEAST_BUSY_SHARE * self._threads * elapsed
            ):
                self.left = left
                return


def _feed_own(
    pool: Executor, analysis: Analysis, tasks: Iterator[Task], count: int | None, threads: int
) -> Finishing:
    """After an interruption, the tasks that are running are not waited for."""
    finished = False
    try:
        yield from feed(pool, analysis, tasks, count, threads)
        finished = True
    finally:
        pool.shutdown(wait=finished, cancel_futures=True)


def _processes(count: int) -> Executor:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    return ProcessPoolExecutor(min(count, _MAX_PROCESSES), get_context("spawn"), _follow_parent)


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and ends when that does, even by SIGKILL."""
    from multiprocessing import parent_process

    def watch() -> None:
        if (parent := parent_process()) is not None:
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()

"""How many threads to use, and one way to share independent work among them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

T = TypeVar("T")


@cache
def available_cores() -> int:
    """The cores that this process may use, within its affinity mask and its cgroup's quota."""
    import joblib  # slow to import, and not needed when the thread count is given

    return int(joblib.cpu_count())


def thread_count(n_jobs: int | None) -> int:
    """`None` and -1 mean every available core, -2 all but one, and so on."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    return max(1, available_cores() + 1 + (n_jobs or -1))


def map_ranges(work: Callable[[int, int], T], n: int, n_jobs: int | None, least: int) -> list[T]:
    """Call `work(start, stop)` on consecutive ranges that cover `n` items, one for each thread.

    `work` must release the GIL, as kernels do. No thread is started for fewer than `least` items.
    """
    parts = 1 if n < 2 * least else min(thread_count(n_jobs), n // least)
    if parts == 1:
        return [work(0, n)]
    edges = [n * part // parts for part in range(parts + 1)]
    with ThreadPoolExecutor(parts - 1) as pool:
        others = pool.map(work, edges[1:-1], edges[2:])
        return [work(0, edges[1]), *others]

"""What an exception in a job's process means: a result of that job, or the end of the run."""

import errno
import traceback

from suite.errors import StoreError, SuiteError, UnavailableError
from suite.result import Result

# What the libraries say when the host, CUDA or OpenCL has no more memory.
_NO_MEMORY = ("bad_alloc", "out of memory", "Memory Object Allocation Failure")
_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class DiskFullError(StoreError):
    """No fault of the cell that met it. Every later cell would train only to meet it too."""


def as_result(error: Exception) -> Result:
    """Raises `DiskFullError` for a write that found no room."""
    if isinstance(error, DiskFullError):
        raise error
    if isinstance(error, OSError) and error.errno in _NO_SPACE:
        place = error.filename or "a cell's results"
        raise DiskFullError(
            f"Cannot write {place}: {error.strerror}. Free some space, then run the command "
            "again; finished cells are kept."
        )
    reason = str(error).strip()
    if isinstance(error, UnavailableError):
        return Result("skipped", reason)
    if isinstance(error, MemoryError) or any(words in reason for words in _NO_MEMORY):
        return Result("out_of_memory", f"An allocation failed. {reason}".strip())
    if not isinstance(error, SuiteError):
        reason = f"{type(error).__name__}: {reason}"
    return Result("error", reason[:500], details="".join(traceback.format_exception(error)))

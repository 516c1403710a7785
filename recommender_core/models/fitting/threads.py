"""Make fitting reproducible by running numpy's linear algebra on a single thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """Add up sums in one order within the block, so that the number of cores changes no model."""
    with _controller().limit(limits=1, user_api="blas"):
        yield

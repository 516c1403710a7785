from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums then run in one order, so a seed gives one model however many cores there are."""
    with _controller().limit(limits=1, user_api="blas"):
        yield

"""Linear algebra on one thread."""

from collections.abc import Callable

from threadpoolctl import ThreadpoolController


def on_one_thread[**P, Result](function: Callable[P, Result]) -> Callable[P, Result]:
    """More threads only spin on small matrices, and make the rounding depend on their number."""
    limiter = ThreadpoolController().wrap(limits=1, user_api="blas")
    limited: Callable[P, Result] = limiter(function)
    return limited

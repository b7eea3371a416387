"""Shared by the benchmarks."""

import time

from threadpoolctl import threadpool_limits


def timed(function, *arguments, **options):
    """The result of a call on one thread, and its CPU seconds."""
    with threadpool_limits(1):
        start = time.process_time()
        result = function(*arguments, **options)
        return result, time.process_time() - start

"""A cache for the functions that run once per word."""

from collections.abc import Callable


class _Cache[K, V](dict[K, V]):
    def __init__(self, function: Callable[[K], V], max_size: int) -> None:
        self._function, self._max_size = function, max_size

    def __missing__(self, key: K) -> V:
        if len(self) >= self._max_size:
            self.clear()
        value = self[key] = self._function(key)
        return value


def cache_results[K, V](function: Callable[[K], V], max_size: int) -> Callable[[K], V]:
    """Return `function` with a cache that is emptied when it holds `max_size` results.

    A hit is one dictionary lookup, which takes half the time of a hit in `functools.lru_cache`.
    """
    return _Cache(function, max_size).__getitem__

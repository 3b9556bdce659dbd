"""The cache of per-word functions."""

from unittest.mock import Mock

from hypothesis import given, settings
from hypothesis import strategies as st

from puncshell.caching import cache_results


@settings(derandomize=True)
@given(st.lists(st.integers(0, 9)), st.integers(1, 5))
def test_results_are_those_of_the_function(keys, max_size):
    assert list(map(cache_results(str, max_size), keys)) == list(map(str, keys))


def test_a_result_is_computed_again_only_after_the_cache_was_full():
    function = Mock()
    list(map(cache_results(function, 2), "abbaca"))
    assert [call.args[0] for call in function.call_args_list] == ["a", "b", "c", "a"]

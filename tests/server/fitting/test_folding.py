from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from labelog.server.fitting.folding import fold_rare

NAMES = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map("/".join)


def test_rare_leaves_join_their_parent_which_stays_once_it_is_common():
    counts = {"a/x": 90, "a/y/1": 1, "a/y/2": 1, "a/z": 1, "b/x": 6, "c": 1}
    folded = fold_rare(list(counts), list(counts.values()), 0.02)
    assert folded == ["a/x", "a/y", "a/y", "a", "b/x", "c"]


def test_a_label_that_begins_with_a_slash_has_no_parent():
    assert fold_rare(["/quit", "a"], [1, 99], 0.5) == ["/quit", "a"]


@given(st.dictionaries(NAMES, st.integers(0, 50)), st.floats(0, 1))
def test_labels_only_move_up_and_none_that_has_a_parent_stays_rare(counts, share):
    totals = Counter()
    for name, new in zip(counts, fold_rare([*counts], [*counts.values()], share), strict=True):
        assert f"{name}/".startswith(f"{new}/")
        totals[new] += counts[name]
    assert all(n >= share * totals.total() for name, n in totals.items() if "/" in name)

import pytest

from labelog.errors import LabelogError
from labelog.server.finishing.goal import Counts, Goal
from labelog.server.finishing.statement import statement


@pytest.mark.parametrize("target", [0, 95, -1, float("nan")])
def test_a_target_must_be_a_share(target):
    with pytest.raises(LabelogError, match=r"such as 0\.95"):
        Goal("accuracy", target)


def test_skips_use_up_the_allowance():
    goal = Goal("accuracy", 0.9)
    assert goal.allowance(Counts(100, 0, 900)) == 100
    assert goal.allowance(Counts(100, 101, 799)) == -1
    assert goal.guaranteed(Counts(100, 30, 870), 70) == pytest.approx(0.9)


def test_recall_allows_one_miss_for_every_nineteen_found():
    goal = Goal("recall", 0.95)
    assert [goal.allowance(Counts(500, 0, 900, found)) for found in (0, 94, 95)] == [0, 4, 5]
    assert goal.allowance(Counts(500, 0, 900, 90), corrected=5) == 5
    assert goal.guaranteed(Counts(500, 1, 900, 95), 4) == pytest.approx(0.95)


def test_the_statement_gives_the_claim_and_what_it_rests_on():
    counts = Counts(400, 2, 2598, 98)
    accuracy = statement(Goal("accuracy", 0.975), counts, 210, 4, 2)
    for part in ("95% confidence", "97.5% of the 3,000 items", "210 items", "attempt 2"):
        assert part in accuracy
    assert "98 found are at least 90% of" in statement(Goal("recall", 0.9), counts, 210, 4, 1)

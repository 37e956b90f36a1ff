import numpy as np
import pytest
from sklearn.naive_bayes import MultinomialNB

from labelog.errors import LabelogError
from labelog.server.learning.dataset import SKIPPED, Dataset
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.oracles import ConsoleOracle, Oracle, SimulatedOracle
from labelog.server.learning.selectors.ranking import RandomSelector


def learner_with(oracle, labels, kind=Dataset):
    dataset = kind(np.eye(2), labels, np.eye(2)[[0, 1, 1, 0]], test_size=0)
    return ActiveLearner(MultinomialNB(), dataset, RandomSelector(), oracle)


@pytest.mark.parametrize(
    ("names", "labels", "typed", "answers"),
    [
        ([], ["cat", "dog"], ["", "cow", "9", "0", "?", "dog"], ["cat", "cat", SKIPPED, "dog"]),
        (["cat", "dog", "cow"], [0, 1], ["cow", "", "0", "?"], [2, 1, 0, SKIPPED]),
        ([], [7, 30], ["30", "1", "7", "", ""], [30, 7, 30, 7]),
        (["1", "0"], ["1", "0"], ["1", "0", "", ""], ["1", "0", "0", "1"]),
        ([], [["a"], ["b"]], ["a, 1", "-", "a,x", "?", ""], [["a", "b"], [], SKIPPED, ["a"]]),
    ],
)
def test_a_person_accepts_names_numbers_or_skips(monkeypatch, names, labels, typed, answers):
    monkeypatch.setattr("builtins.input", lambda prompt: typed.pop(0))
    assert learner_with(ConsoleOracle(names), labels).ask([2, 3, 4, 5]) == answers
    assert not typed


def test_names_that_cannot_be_the_datasets_are_refused():
    with pytest.raises(LabelogError, match="do not match"):
        learner_with(ConsoleOracle(["cat", "dog"]), [7, 30])


def test_items_cannot_drive_the_terminal(capsys):
    ConsoleOracle(["\x1b[1m"]).show_element("\x1b[2J\u202e", "\x1b[1m")
    assert capsys.readouterr().out == "\n␛[2J<U+202E>\nguess: ␛[1m\n"


def test_a_subclass_sees_the_readable_row_and_the_guess():
    class Named(Dataset):
        def get_unlabeled_readable(self, index):
            return f"row {index}"

    class Echo(Oracle):
        def __init__(self):
            pass

        def ask_for_element(self, x, recom):
            return x, recom

    assert learner_with(Echo(), ["a", "b"], Named).ask([3]) == [("row 3", "b")]


def test_the_simulated_oracle_takes_labels_for_all_rows_or_for_the_unlabeled():
    for labels in ("abwxyz", "wxyz"):
        assert learner_with(SimulatedOracle(list(labels)), "ab").ask([5, 2]) == ["z", "w"]
    with pytest.raises(LabelogError, match="3 labels"):
        learner_with(SimulatedOracle(list("xyz")), "ab")
    with pytest.raises(LabelogError, match="no label"):
        learner_with(SimulatedOracle(list("wxyz")), "ab").ask([0])

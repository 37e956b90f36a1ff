import runpy
from pathlib import Path

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.loop import ActiveLearner

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_digits_are_drawn_and_labeled_at_the_console(monkeypatch, capsys):
    monkeypatch.setattr("builtins.input", lambda prompt: "7")
    runpy.run_path(str(EXAMPLES / "label_digits.py"))
    output = capsys.readouterr().out
    assert "██" in output
    assert "with 40 labels" in output


def test_the_own_parts_run_in_the_loop():
    parts = runpy.run_path(str(EXAMPLES / "own_parts.py"))
    dataset = Dataset(["parcel", "refund"], "ab", ["hello " * 50, "hello"], test_size=0)
    learner = ActiveLearner(parts["make_model"](), dataset, parts["ShortFirst"]())
    assert learner.select(1).tolist() == [3]
    assert learner.predict(["parcle"]) == ["a"]

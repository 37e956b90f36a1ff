"""The guarantee in words, for the report and for a paper's methods."""

from labelog.server.finishing.check import RISK
from labelog.server.finishing.goal import Counts, Goal
from labelog.wording import counted


def statement(goal: Goal, counts: Counts, draws: int, errors: int, attempt: int) -> str:
    """`counts` is from when the goal was met. `errors` of the `draws` were wrong or skipped."""
    target, items = f"{100 * goal.target:g}%", counted(counts.items, "item")
    if goal.measure == "recall":
        claim = f"the {counts.found:,} found are at least {target} of the positives among {items}"
        rest, missed = f"left the other {counts.open:,} unread", "was positive"
    else:
        claim = f"at least {target} of the {items} have the label that a person would have given"
        rest, missed = f"a model labeled {counts.open:,}", "differed from the prediction"
    return (
        f"With {1 - RISK:.0%} confidence, {claim}. People answered {counts.answered:,}, skipped "
        f"{counts.skipped:,}, and {rest}. The model's predictions were frozen, and checked against "
        f"{counted(draws, 'item')} drawn at random without replacement, doubtful ones more often, "
        f"and answered blind. In {errors:,} of these the answer {missed} or was withheld. Every "
        "answer replaces its prediction, and every skip counts as an error. The bound is a betting "
        "confidence sequence (Shekhar et al., 2023), which holds at any stopping time, with the "
        f"risk divided in advance among attempts; this was attempt {attempt}. It assumes that an "
        "answer does not depend on when or of whom it is asked. It assumes nothing of the model, "
        "and does not show that people's answers are true."
    )

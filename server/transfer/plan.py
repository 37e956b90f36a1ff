"""What an import is told beside its files: its switches, and the questions to ask."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from labelog.errors import LabelogError
from labelog.store.events import Scope

USUAL_QUESTION = "label"


@dataclass(frozen=True)
class QuestionPlan:
    name: str = USUAL_QUESTION
    labels: list[str] | dict[str, str] = field(default_factory=list)
    """Names, or names with their descriptions."""
    multi_label: bool = False
    tree: bool | None = None
    """By default, whether every label has a parent."""
    per: Scope = "item"
    fold_under: float = 0.0
    __pydantic_config__: ClassVar[object] = {"extra": "forbid"}

    def described(self) -> dict[str, str]:
        return self.labels if isinstance(self.labels, dict) else dict.fromkeys(self.labels, "")


@dataclass(frozen=True)
class ImportPlan:
    ignore_labels: bool = False
    random_sample: bool = False
    dry_run: bool = False
    questions: tuple[QuestionPlan, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)
    """The flags that the sources are read with, to be kept in the log."""
    find_duplicates: bool = True
    as_new: bool = False
    """No source is a later version of an earlier one, whatever rows they share."""
    secret: bytes = field(default=b"", repr=False)
    """The one that the project's rows were redacted under."""


def read_questions(path: Path) -> tuple[QuestionPlan, ...]:
    from pydantic import TypeAdapter, ValidationError

    try:
        described = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        questions = TypeAdapter(tuple[QuestionPlan, ...]).validate_python(
            described.pop("question", ())
        )
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(str(part) for part in fault["loc"][1:2]) or "question"
        raise LabelogError(f"{path.name} has a wrong `{place}`: {fault['msg']}.") from None
    except (OSError, ValueError, RecursionError) as error:
        raise LabelogError(f"{path} can't be read as TOML: {error}.") from None
    if described or not questions or len({each.name for each in questions}) < len(questions):
        raise LabelogError(
            f"{path.name} must hold [[question]] tables only, each with its own name."
        )
    if not all(0 <= each.fold_under < 1 for each in questions):
        raise LabelogError(f"In {path.name}, fold_under must be a share such as 0.02.")
    return questions

"""The words of a card that speak for its recommendation, going by the latest answers."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from labelog.server.learning.text.phrases import readable_name
from labelog.server.learning.text.tokens import KEYWORDS
from labelog.server.protocol.replies import Card
from labelog.store.question import Question
from labelog.store.reader import Reader

MARKS = 3
_ANSWERS_READ = 1500
_CHARACTERS_READ = 1000


class WordMarks:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._counts: dict[int, _WordCounts] = defaultdict(_WordCounts)

    def added_to(self, card: Card, question: Question) -> Card:
        """A card without a model's recommendation gets none, so a blind one stays blind."""
        if not (card.iteration and card.recommendations) or card.image:
            return card
        counts, name = self._counts[question.asked.question], card.recommendations[0].label
        counts.follow(self._reader, question)
        return replace(card, marks=counts.speaking_for(question, name, _words(card.text)))


class _WordCounts:
    """How many answers of each choice hold each word. A new answer costs only its own words."""

    def __init__(self) -> None:
        self._read: dict[int, tuple[int, frozenset[str]]] = {}
        self._holding: dict[str, Counter[int]] = defaultdict(Counter)
        self._answers: Counter[int] = Counter()

    def follow(self, reader: Reader, question: Question) -> None:
        table = question.answers.table
        indices = np.arange(max(len(table) - _ANSWERS_READ, 0), len(table))
        latest = table[len(table) - len(indices) :]
        counts = (question.own[latest["row"]] == indices) & ~latest["test"]
        counts &= ~np.isin(latest["row"], list(question.awaiting))
        wanted = set(indices[counts].tolist())
        for index in self._read.keys() - wanted:
            self._count(*self._read.pop(index), -1)
        new = sorted(wanted - self._read.keys())
        texts = reader.items.model_texts(table["row"][new].tolist())
        for index, text in zip(new, texts, strict=True):
            self._read[index] = (int(table["choice"][index]), _words(text))
            self._count(*self._read[index], 1)

    def _count(self, choice: int, words: frozenset[str], sign: int) -> None:
        self._answers[choice] += sign
        for word in words:
            self._holding[word][choice] += sign

    def speaking_for(self, question: Question, name: str, words: frozenset[str]) -> tuple[str, ...]:
        """Those that make the label much likelier. One in its name counts as two answers."""
        labels, choices = question.labels, question.answers.choices
        label, named = labels.by_name[name], _words(readable_name(name))
        own = [x for x in self._answers if label in (labels.resolve(choices[x]) or ())]
        share = (sum(self._answers[x] for x in own) + 1) / (self._answers.total() + 2)
        lifts = {}
        for word in sorted(words):
            holding, bonus = self._holding.get(word, Counter()), 2 * (word in named)
            within = sum(holding[choice] for choice in own) + bonus
            precision = (within + 2 * share) / (holding.total() + bonus + 2)
            if within >= 2 and precision >= min(4 * share, (1 + share) / 2):
                lifts[word] = precision - share
        best = sorted(lifts, key=lifts.__getitem__, reverse=True)[:MARKS]
        return tuple(word for word in best if lifts[word] >= lifts[best[0]] / 2)


def _words(text: str) -> frozenset[str]:
    return frozenset(KEYWORDS(text[:_CHARACTERS_READ]))

"""One self-contained HTML page on a project: progress, scores, people and corrections."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

import numpy as np

from labelog.server.audit.guarantees import guarantee_in_full
from labelog.server.audit.markup import bar, curve, table, tag
from labelog.server.audit.replay import Past
from labelog.server.audit.report_sections import careless_work, guidelines
from labelog.server.audit.source_views import source_views
from labelog.server.audit.votes import agreement_of, votes_of
from labelog.server.protocol.replies import Chart, Point
from labelog.server.views.entries import snippet
from labelog.server.views.goals import goal_view, sought_label
from labelog.server.views.label_shares import last_shares
from labelog.server.views.overview import guesses, recorded_chart
from labelog.store.answers import NONE, Answer, Source
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State
from labelog.wording import counted, percent, share_words

_LISTED = 25


def render_report(reader: Reader, curves: Mapping[int, Chart | None]) -> str:
    """A question with no entry in `curves` gets the scores that its retrains recorded."""
    state, name = reader.state(), reader.path.name
    counts = state.tally.counts() | {"iterations": state.iteration}
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag(
            "meta",
            http_equiv="Content-Security-Policy",
            content="default-src 'none'; style-src 'unsafe-inline'",
        ),
        tag("title", name),
        tag("style", files(__package__).joinpath("report.css").read_text("utf-8")),
    )
    body = tag(
        "body",
        tag("h1", name),
        tag("p", f"As of event {state.seq:,}, at {state.time[:16].replace('T', ' ')} UTC"),
        tag("dl", *(tag("div", tag("dt", k), tag("dd", f"{n:,}")) for k, n in counts.items())),
        *_goal(state),
        *(part for each in state.questions for part in _question(reader, state, each, curves)),
        tag("h2", "Head hash"),
        tag("p", tag("code", state.hash.hex())),
        tag("p", "Give it to labelog verify --head to check that nothing up to here changed."),
    )
    page = tag("html", head, body, lang="en")
    return "<!doctype html>\n" + tostring(page, encoding="unicode", method="html")


def _goal(state: State) -> Iterator[Element]:
    if goal := goal_view(state, None):
        yield tag("h2", "Guarantee" if goal.met else "Goal")
        unmet = f"The goal, {goal.measure} {percent(goal.target)}, is not met yet. {goal.warning}"
        yield tag("p", guarantee_in_full(state) if goal.met else unmet)


def _question(
    reader: Reader, state: State, question: Question, curves: Mapping[int, Chart | None]
) -> Iterator[Element]:
    yield tag("h2", f"Question: {question.asked.name}")
    refitted = (
        None if sought_label(state, question) is not None else curves.get(question.asked.question)
    )
    yield from _learning_curve(refitted or recorded_chart(reader, state, question), bool(refitted))
    counted_shares = last_shares(reader.remembered(), state, question)
    pairs = zip(question.label_counts(), counted_shares.shares, strict=True)
    ranked = sorted(pairs, key=lambda pair: -pair[1].share.value)
    most = max([*(x.share.value for _, x in ranked), 1e-9])
    yield tag("h3", "Labels")
    yield table(
        ("Label", "Answers", "Share of all items (95% interval)", ""),
        (
            (x.label, f"{n:,}", share_words(**vars(x.share)), bar(x.share.value / most))
            for n, x in ranked
        ),
    )
    yield tag(
        "p",
        "A share counts the answers, and the model's probabilities for the other items, corrected "
        f"by {counted(counted_shares.drawn, 'randomly drawn answer')}.",
    )
    if question.suggestions:
        yield from _sources(reader, state, question)
    yield from guidelines(reader, state, question)
    corrections = _corrections(question)
    yield tag("h3", "People")
    yield table(
        (
            "Person",
            "Answers",
            "Skips",
            "Withdrawn",
            "Corrected",
            "Median time",
            "Accepted",
            "Agrees",
        ),
        _people(state, question, corrections),
    )
    yield tag(
        "p",
        "Accepted is the share of answers that took the model's first recommendation. Agrees is "
        "the share of other people's votes on the same items that match theirs.",
    )
    yield from careless_work(reader, state, question)
    yield from _agreement(state, question)
    yield tag("h3", "Corrections")
    yield tag("p", f"{counted(len(corrections), 'answer')} replaced by a different one.")
    if corrections:
        people = list(state.people)
        yield table(
            ("Item", "Text", "From", "To", "By"),
            (
                (
                    (item := reader.items[new.row]).id,
                    snippet(item.text),
                    ", ".join(question.names(old) or ()),
                    ", ".join(question.names(new) or ()),
                    people[new.person] or "import",
                )
                for old, new in corrections[: -_LISTED - 1 : -1]
            ),
        )


def _learning_curve(chart: Chart, refitted: bool) -> Iterator[Element]:
    yield tag("h3", "Learning curve")
    if chart.measure == "estimate":
        about = f"Too few test items for a score yet ({chart.test_items})."
        if chart.points:
            about += " The line is an estimate of accuracy: the model's confidence, recalibrated."
    elif chart.measure == "found":
        last = chart.points[-1] if chart.points else Point(0, 0, 0, 0)
        about = f"{last.value:,.0f} found in {last.labels:,} read; the line is the share of those."
        shares = (Point(x.labels, *[x.value / max(last.value, 1)] * 3) for x in chart.points)
        chart = replace(chart, points=tuple(shares))
    else:
        last, measure = chart.points[-1], chart.measure.replace("_f1", "-F1").capitalize()
        basis = "each on the same test items" if refitted else "as each retrain recorded it"
        about = (
            f"{measure} by labels trained on, {basis}, with its 95% interval. It ends at "
            f"{last.value:.2f} ({last.low:.2f} to {last.high:.2f}), on {chart.test_items:,} test "
            f"items. {chart.outlook}"
        )
    yield tag("p", about)
    if len(chart.points) > 1:
        yield curve(chart.points, about)


def _sources(reader: Reader, state: State, question: Question) -> Iterator[Element]:
    rows = []
    for each in source_views(Past(reader, state, question).dataset):
        found = each.score.measures.get("accuracy")
        accuracy = f"{found.value:.2f} ({found.low:.2f} to {found.high:.2f})" if found else "–"
        mistakes = (f"{x.mistaken_for} for {x.label} ({x.count})" for x in each.confusions[:3])
        rows.append((each.source, f"{each.score.test_items:,}", accuracy, "; ".join(mistakes)))
    yield tag("h3", "Suggestions")
    yield table(("Source", "Test items", "Accuracy (95% interval)", "Most often said"), rows)


def _corrections(question: Question) -> list[tuple[Answer, Answer]]:
    """Pairs of an answer and the one that replaced it: its author's next, or an admin's."""
    table, pairs = question.answers.table, []
    later = (table["previous"] != NONE) & (table["choice"] != NONE) & ~table["withdrawn"]
    for index in np.flatnonzero(later).tolist():
        new = question.answers[index]
        earlier = {
            old.person: old
            for at, old in reversed(question.answers.on(new.row))
            if at < index and old.choice != NONE and not old.withdrawn
        }
        pairs += [
            (old, new)
            for old in earlier.values()
            if (new.source == Source.ADJUDICATION or old.person == new.person)
            and question.names(old) != question.names(new)
        ]
    return pairs


def _people(
    state: State, question: Question, corrections: list[tuple[Answer, Answer]]
) -> Iterator[tuple[str, ...]]:
    table, (guessed, accepted) = question.answers.table, guesses(question)
    row, voter, label, choices = votes_of(question)
    _, camp, camp_size = np.unique(row * len(choices) + label, False, True, True)
    with_them, others = camp_size[camp] - 1, np.bincount(row)[row] - 1
    for name, person in state.people.items():
        if not len(own := table[table["person"] == person]):
            continue
        standing = own[~own["withdrawn"]]
        seconds = standing["seconds"][standing["seconds"] > 0]
        took, theirs = accepted[guessed["person"] == person], voter == person
        yield (
            name or "import",
            f"{(standing['choice'] != NONE).sum():,}",
            f"{(standing['choice'] == NONE).sum():,}",
            f"{own['withdrawn'].sum():,}",
            f"{sum(old.person == person for old, _ in corrections):,}",
            f"{np.median(seconds):.1f} s" if len(seconds) else "–",
            _share(took.sum(), len(took)),
            _share(with_them[theirs].sum(), others[theirs].sum()),
        )


def _agreement(state: State, question: Question) -> Iterator[Element]:
    found = agreement_of(state, question)
    yield tag("h3", "Agreement")
    if found["alpha"] is None:
        yield tag("p", "Too few items have answers from several people.")
        return
    basis = counted(found["items"], "item")
    yield tag("p", f"Krippendorff's alpha is {found['alpha']:.3f}, on {basis} with several votes.")
    pairs = sorted(found["pairs"], key=lambda pair: -pair["items"])[:_LISTED]
    yield table(
        ("People", "Items", "Same answer", "Cohen's kappa"),
        (
            (
                " and ".join(pair["people"]),
                f"{pair['items']:,}",
                f"{pair['agreement']:.0%}",
                "–" if pair["kappa"] is None else f"{pair['kappa']:.2f}",
            )
            for pair in pairs
        ),
    )
    if confused := found["confused"][:_LISTED]:
        rows = ((" and ".join(pair["labels"]), f"{pair['items']:,}") for pair in confused)
        yield table(("Labels that people confuse", "Items"), rows)


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.0%}" if whole else "–"

"""Finding items, and going back to answers."""

from collections.abc import Sequence
from typing import Literal, cast

from labelog.client.tui.commands.command import Topic, item_in_view, label_names
from labelog.client.tui.modes.confirm import preview
from labelog.client.tui.modes.paging import Run
from labelog.client.tui.modes.results import LISTED, Results
from labelog.client.tui.modes.review import ChosenCard, ReviewCard
from labelog.client.tui.modes.waiting import split_labels
from labelog.client.tui.session import Session
from labelog.client.tui.typesetting import dotted
from labelog.errors import LabelogError
from labelog.server.protocol import requests
from labelog.server.protocol.explore_replies import Batch
from labelog.server.protocol.explore_requests import GetPage
from labelog.server.protocol.replies import Match
from labelog.wording import counted

TOPIC = Topic()
REVIEWS = {
    "mistakes": "answers that the others contradict",
    "disputes": "items on which people disagree",
    "flags": "items that someone flagged",
}


@TOPIC.command("/page [LABEL]", GetPage, label_names)
async def page(session: Session, label: str = "") -> None:
    """Answer ten items at a time."""
    listed, question = session.mode.listed, session.question.name
    labels = _answer_named(session, label) if label else None
    run = Run(session, question, labels=labels)
    nothing = "I have no page to offer: long items, and those kept for testing, come as cards."
    if listed and labels is not None:
        run = Run(session, question, (Batch(labels, tuple(match.item_id for match in listed)),))
        nothing = "None of these is left to answer here."
    elif listed:
        run = Run(session, question, _by_answer(listed, question), again=True)
    session.close_all()
    if not await run.start():
        session.tell(nothing)


def _answer_named(session: Session, label: str) -> tuple[str, ...]:
    several = session.question.multi_label and label not in label_names(session)
    return split_labels(label) if several else (label,)


def _by_answer(listed: Sequence[Match], question: str) -> tuple[Batch, ...]:
    batches: dict[tuple[str, ...], list[str]] = {}
    for match in listed:
        if match.labels is not None and match.question == question:
            batches.setdefault(match.labels, []).append(match.item_id)
    if not batches:
        raise LabelogError("Say which label these items should get, as in /page LABEL.")
    return tuple(Batch(labels, tuple(ids)) for labels, ids in batches.items())


@TOPIC.command("/fix [ID]", requests.GetCard)
async def fix(session: Session, item_id: str = "") -> None:
    """Correct an earlier answer."""
    if item_id:
        request = requests.GetCard(item_in_view(session, item_id), session.question.name)
        card = await session.send(request)
        session.close_all()
        return session.open(ChosenCard(session, card))
    latest: dict[tuple[str, str], Match] = {}
    for entry in reversed(await session.send(requests.GetConversation(LISTED))):
        if entry.item_id is not None and entry.question is not None:
            asked = entry.question if len(session.overview.questions) > 1 else ""
            detail = dotted(entry.summary if entry.labels is None else "", asked).plain
            match = Match(entry.item_id, entry.text or "", entry.question, entry.labels, detail)
            latest.setdefault((entry.item_id, entry.question), match)
    return _list(session, "Your latest answers", list(latest.values()), "You have no answers yet.")


@TOPIC.command("/search WORDS", requests.Search)
async def search(session: Session, words: str) -> None:
    """Find items by words, label:X, by:NAME or COLUMN:X."""
    found = await session.send(requests.Search(words, "words", session.question.name, LISTED))
    title = f"{counted(found.total, 'item')} with “{words}”"
    if found.total > len(found.items):
        title = f"The first {len(found.items)} of {title}"
    _list(session, title, list(found.items), f"No item has “{words}”. /similar goes by meaning.")


@TOPIC.command("/similar [TEXT]", requests.Search)
async def similar(session: Session, text: str = "") -> None:
    """Find items like this one, or like a text."""
    query = text or item_in_view(session)
    request = requests.Search(query, "meaning" if text else "item", session.question.name)
    title = f"Nearest to “{text}”" if text else f"Nearest to #{query}"
    found = await session.send(request)
    _list(session, title, list(found.items), "No item is near that.", is_guesswork=True)


def _list(
    session: Session, title: str, matches: list[Match], if_none: str, is_guesswork: bool = False
) -> None:
    if matches:
        session.close_all()
        session.open(Results(session, title, matches, is_guesswork=is_guesswork))
    else:
        session.tell(if_none)


@TOPIC.command("/bulk LABEL", requests.Bulk, label_names)
async def bulk(session: Session, label: str) -> None:
    """Answer all that a search lists."""
    if not isinstance(session.mode, Results):
        raise LabelogError(
            "/bulk answers a list of items: find them with /search or /similar first."
        )
    if session.mode.is_guesswork:
        return await page(session, label)
    ids, labels = (
        tuple(match.item_id for match in session.mode.listed),
        _answer_named(session, label),
    )
    return await preview(session, requests.Bulk(ids, labels, session.question.name))


@TOPIC.command("/review [WHAT]", requests.Review, lambda _: REVIEWS)
async def review(session: Session, what: str = "mistakes") -> None:
    """Go over mistakes, disputes or flags."""
    if what not in REVIEWS:
        raise LabelogError(f"I can review {', '.join(REVIEWS)}, but not {what!r}.")
    which, about = cast(Literal["mistakes", "disputes", "flags"], what), REVIEWS[what]
    found = await session.send(requests.Review(which, session.question.name, LISTED))
    notes = "".join(f" {note}" for note in found.notes)
    if not found.items:
        return session.tell(f"There are no {about}.{notes}")
    first = await ReviewCard.fetch(session, found.items, 0)
    session.close_all()
    session.say(f"Reviewing {about}.{notes}")
    return session.open(first)


@TOPIC.command("/mark [WORDS]")
async def mark(session: Session, words: str = "") -> None:
    """Mark these words on the cards, or none."""
    session.marked = split_labels(words) if "," in words else tuple(words.split())
    session.tell(f"Marking {', '.join(session.marked) or 'no words of yours'} on the cards.")
    await session.catch_up()


@TOPIC.command("/unskip", requests.Unskip)
async def unskip(session: Session) -> None:
    """Bring back the items you skipped."""
    session.close_all()
    await session.take_turn(requests.Unskip())


@TOPIC.command("/flag [NOTE]", requests.Note)
async def flag(session: Session, words: str = "") -> None:
    """Flag this item for a second look."""
    await _note(session, words, flag=True)


@TOPIC.command("/unflag", requests.Note)
async def unflag(session: Session) -> None:
    """Clear this item's flag."""
    await _note(session, "", flag=False)


@TOPIC.command("/note TEXT", requests.Note)
async def note(session: Session, words: str) -> None:
    """Leave a note on this item."""
    await _note(session, words, flag=None)


async def _note(session: Session, words: str, flag: bool | None) -> None:
    session.tell((await session.send(requests.Note(item_in_view(session), words, flag))).message)

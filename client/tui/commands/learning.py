"""Looking at the model, teaching it words, and choosing its parts."""

from labelog.client.tui.commands.command import Topic, label_names
from labelog.client.tui.modes.mode import Page
from labelog.client.tui.modes.word_labeling import WordMode, in_turn
from labelog.client.tui.session import Session
from labelog.client.tui.typesetting import answer_words
from labelog.client.tui.views.score_tables import draw_confusions, draw_scores
from labelog.server.protocol import requests

TOPIC = Topic()


@TOPIC.command("/scores", requests.GetScores)
async def scores(session: Session) -> None:
    """Show the scores, per label too."""
    detail = await session.send(requests.GetScores(session.question.name))
    chart = await session.send(requests.GetChart(session.question.name))
    title = _about_question(session, "Scores")
    session.open(Page(session, title, lambda width: draw_scores(detail, chart, width)))


@TOPIC.command("/confusion", requests.GetScores)
async def confusion(session: Session) -> None:
    """Show what the model mixes up."""
    detail = await session.send(requests.GetScores(session.question.name))
    title = _about_question(session, "Confusions on the test items")
    multi_label = session.question.multi_label
    session.open(Page(session, title, lambda width: draw_confusions(detail, width, multi_label)))


def _about_question(session: Session, title: str) -> str:
    return f"{title}: {session.question.name}" if len(session.overview.questions) > 1 else title


@TOPIC.command("/words", requests.GetWords)
async def words(session: Session) -> None:
    """Accept or reject telling words."""
    if proposals := in_turn(await session.send(requests.GetWords(session.question.name))):
        session.close_all()
        session.open(WordMode(session, proposals))
    else:
        session.tell("I have no words to propose yet. Label a few items, or give one with /word.")


@TOPIC.command("/word LABEL WORD", requests.LabelWord, label_names)
async def word(session: Session, label: str, phrase: str) -> None:
    """Give a word as a sign of a label."""
    await session.change(requests.LabelWord(phrase, label, True, session.question.name))


@TOPIC.command("/predict TEXT", requests.Predict)
async def predict(session: Session, text: str) -> None:
    """Try the model on a text of yours."""
    (predictions,) = await session.send(requests.Predict((text,)))
    guesses = []
    for question, one in predictions.items():
        name = f"{question}: " if len(predictions) > 1 else ""
        guesses.append(f"{name}{answer_words(one.labels)} {one.confidence:.2f}")
    session.tell(f"“{text}” → {' · '.join(guesses)}")


def _selectors(session: Session) -> dict[str, str]:
    return _marking(session.overview.selector, session.options.selectors)


def _models(session: Session) -> dict[str, str]:
    return _marking(session.overview.model, session.options.models)


def _marking(in_use: str, options: dict[str, str]) -> dict[str, str]:
    return {name: "(in use) " * (name == in_use) + about for name, about in options.items()}


@TOPIC.command("/selector NAME", requests.Configure, _selectors)
async def selector(session: Session, name: str) -> None:
    """Change how items are picked."""
    await session.change(requests.Configure(selector=name))


@TOPIC.command("/model NAME", requests.Configure, _models)
async def model(session: Session, name: str) -> None:
    """Change the model."""
    await session.change(requests.Configure(model=name))


@TOPIC.command("/encoder [NAME]", requests.Configure)
async def encoder(session: Session, name: str = "") -> None:
    """Show or change the encoder."""
    if name:
        await session.change(requests.Configure(encoder=name))
    else:
        in_use = session.overview.encoder or "none"
        session.tell(f"The encoder is {in_use}. /encoder takes a hub name, a folder or none.")

"""Counts the keys with which a person sees and labels the rest of banking77, from 400 answers on.

    python benchmarks/page_keys.py --data FOLDER

It drives the real client at 80 by 24, with the set's own labels as the answers. Every key counts,
those of `/page` too. A label that has no key is typed by the fewest letters that find it.
"""

import argparse
import asyncio
import csv
import random
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from public_sets import read_rows
from textual import events

from labelog.client.cli.local_server import LocalServer
from labelog.client.tui.app import make_app
from labelog.client.tui.choices import choices_for, find
from labelog.client.tui.modes.card import CardMode
from labelog.client.tui.modes.paging import TICK_KEYS, PageMode
from labelog.server.protocol import requests

FIRST_ANSWERS = 400
CARDS_BETWEEN_PAGES = 40
MODEL_LAG = 100
"""A person is slow enough for the model to stay within so many answers."""


def keys_for_card(mode, label):
    card = mode.card
    choices = choices_for(card, mode.session.question, mode.rows)
    if card.iteration and choices[0].label == label:
        return ["enter"]
    if key := next(choice.key for choice in choices if choice.label == label):
        return [key]
    words = label.lower().rstrip("?").split("_")
    typed = [*words, "".join(words), "".join(word[0] for word in words)]
    starts = sorted((each[:end] for each in typed for end in range(1, len(each) + 1)), key=len)
    names = [choice.label for choice in choices]
    return [*next((each for each in starts if find(each, names)[0] == label), label), "enter"]


async def label_the_rest(client, truth):
    app, pressed, clock = make_app(client), Counter(), time.perf_counter() + 10**6
    async with app.run_test(size=(80, 24)) as pilot:
        session, cards_left = app.session, 0

        async def press(kind, keys):
            nonlocal clock
            for key in keys:
                clock += 1  # By this clock, no key is too quick.
                event = events.Key(key, key if len(key) == 1 else None)
                event.time, pressed[kind] = clock, pressed[kind] + 1
                app.post_message(event)
                await pilot.pause(0)
                await session.prompt.keys.join()

        while session.overview.progress.unlabeled:
            mode, score = session.mode, session.question.score
            lag = session.overview.progress.labeled - score.trained_on - score.test_items
            if not session.is_painted or lag > MODEL_LAG or not mode.hints():
                await pilot.pause(0.02)
            elif isinstance(mode, PageMode):
                wrong = [(truth[card.text],) != mode.page.labels for card in mode.shown]
                await press("untick", [TICK_KEYS[at] for at, is_so in enumerate(wrong) if is_so])
                await press("confirm", ["enter"])
            elif len(session.modes) == 1 and not cards_left:
                await press("command", [*"/page", "enter"])
                cards_left = CARDS_BETWEEN_PAGES
            elif isinstance(mode, CardMode):
                cards_left -= len(session.modes) == 1
                kind = "card" if len(session.modes) == 1 else "unticked card"
                await press(kind, keys_for_card(mode, truth[mode.card.text]))
    return pressed


def teach(client, truth):
    while (overview := client.overview()).activity.doing or not overview.iteration:
        time.sleep(0.5)
    for _ in range(FIRST_ANSWERS // 20):
        card, iteration = client.next(), client.overview().iteration
        for _ in range(20):
            card = client.answer(card, truth[card.text])
        while client.overview().iteration == iteration:
            time.sleep(0.1)
    client.send(requests.Release())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder of the public sets")
    parser.add_argument("--rows", type=int, default=2500)
    options = parser.parse_args()
    rows = read_rows(options.data / "banking77" / "train.csv")
    truth = {" ".join(row["text"].split()): row["label"] for row in rows}
    sample = random.Random(0).sample(sorted(truth.items()), min(options.rows, len(truth)))
    with TemporaryDirectory() as folder:
        file, project = Path(folder, "items.csv"), Path(folder, "items.labelog")
        with file.open("w", newline="", encoding="utf-8") as out:
            csv.writer(out).writerows([("text", "label"), *sample])
        init = [sys.executable, "-m", "labelog", "init", project, file, "--ignore-labels"]
        subprocess.run([*init, "--seed", "0"], check=True)
        server = LocalServer(project)
        with server.client() as client:
            teach(client, truth)
            left = client.overview().progress.unlabeled
            pressed = asyncio.run(label_the_rest(client, truth))
        server.wait_until_stopped(30)
    print(f"{pressed.total() / left:.3f} keys an item, for {left:,} items: {dict(pressed)}")


if __name__ == "__main__":
    main()

"""An answer and the next card over HTTP, memory, resuming and replay, beside Label Studio.

python benchmarks/serving.py --data FOLDER [--items 10000 100000 1000000] [--no-peer]
"""

import argparse
import random
import statistics
import tempfile
import threading
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np
import peers
from label_studio import LabelStudio
from projects import add_suggestions, make_project, peak_megabytes, run, serving, write_history

import labelog
from labelog.server.protocol import requests
from labelog.store import events
from labelog.store.reader import Reader

PAUSE = 0.02
"""Between answers: 50 people's worth, at one answer a second each."""
THINKING, SLOW_ANSWERS = 1.5, 16
"""Then one person goes on alone."""
moment = datetime.fromisoformat


def answer_and_next(project, truth, options):
    """With a goal and suggestions. The trainer and the encoder work throughout, and a second
    connection hears their news.
    """
    count = options.answers
    if not options.no_suggestions:
        add_suggestions(project, truth)
    with serving(project) as (process, address), labelog.connect(**address) as client:
        client.send(requests.SetGoal(0.99))
        next(each for each in client.updates() if each.iteration)
        if options.encoded:
            next(each for each in client.updates() if "+" in each.encoder and not each.provisional)
        threading.Thread(target=listen, args=[client], daemon=True).start()
        card, seconds, before = client.next(), [], client.overview()
        for pause in [PAUSE] * count + [THINKING] * SLOW_ANSWERS:
            time.sleep(pause)
            started = time.perf_counter()
            card = client.answer(card, truth[int(card.item_id) - 1])
            seconds.append(time.perf_counter() - started)
        time.sleep(THINKING)
        after = client.overview()
        behind = f"{after.iteration - before.iteration} retrains, {after.activity.doing or 'idle'}"
        return seconds[:count], peak_megabytes(process), behind


def answer_to_queue(project):
    """For the last answers: the seconds until a model that knew them had sent its queue."""
    with Reader(project) as reader:
        answers = list(reader.every(events.ItemLabeled))[-SLOW_ANSWERS + 1 :]
        retrains = reader.every(events.ModelRetrained)
        firsts = (next((x for x in retrains if retrains[x].seen >= seq), None) for seq in answers)
        pairs = (
            (reader.event(x), reader.event(y)) for x, y in zip(answers, firsts, strict=True) if y
        )
        return [(moment(y.time) - moment(x.time)).total_seconds() for x, y in pairs]


def listen(client):
    with suppress(labelog.LabelogError, RuntimeError):
        for _ in client.updates():
            pass


def first_card_after_a_crash(project):
    with serving(project) as (process, address), labelog.connect(**address) as client:
        client.skip(client.next())
        process.kill()
    started = time.perf_counter()
    with serving(project) as (process, address), labelog.connect(**address) as client:
        client.next()
        return time.perf_counter() - started


def masks(project, iterations):
    seconds = []
    for iteration in [iterations, *random.Random(0).sample(range(1, iterations), 19)]:
        started = time.perf_counter()
        with labelog.open(project) as opened:
            assert len(opened.at(iteration=iteration).dataset.y)
        seconds.append(time.perf_counter() - started)
    return seconds


def milliseconds(seconds):
    return np.percentile(seconds, [50, 99]) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the public sets")
    parser.add_argument("--items", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--answers", type=int, default=1000)
    parser.add_argument("--no-suggestions", action="store_true")
    parser.add_argument("--encoded", action="store_true", help="first wait for every vector")
    parser.add_argument("--answers-only", action="store_true", help="stop after the answers")
    parser.add_argument("--no-peer", action="store_true")
    peers.add_option(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        ours = {}
        for items in options.items:
            project, source, truth = make_project(Path(folder), options.data, items)
            seconds, memory, behind = answer_and_next(project, truth, options)
            ours[items] = (median, slow), _ = milliseconds(seconds), source
            print(f"{items:,} items: median {median:.2f} ms, 99th percentile {slow:.1f} ms")
            print(f"  from an answer to the new queue: {np.median(answer_to_queue(project)):.3f} s")
            print(f"  {memory:.0f} MB with the trainer; {behind}", flush=True)
        if options.answers_only:
            return
        count, _ = write_history(project, truth, items // 10)
        resume = statistics.median(first_card_after_a_crash(project) for _ in range(3))
        print(f"first card after a crash, {items:,} items and {count:,} events: {resume:.2f} s")
        count, iterations = write_history(project, truth, items * 88 // 100)
        seconds = masks(project, iterations)
        print(
            f"masks at {count:,} events: {np.median(seconds):.2f} s, at most {max(seconds):.2f} s"
        )
        for command in (["--help"], ["status", project]):
            print(f"{command[0]}: {statistics.median(run(*command) for _ in range(5)):.2f} s")
        if not options.no_peer:
            items = max(size for size in ours if size <= 100_000)
            compare(options, *ours[items], sorted(set(truth)), resume)


def compare(options, ours, source, labels, resume):
    with LabelStudio(options.peers) as studio:
        project = studio.create_project({"label": labels})
        studio.import_file(project, source)
        theirs = milliseconds(studio.answer_and_next(project, labels, 200))
        restart = statistics.median(studio.restart() for _ in range(3))
    print(f"Label Studio, {source.stem} items: median {theirs[0]:.0f} ms, 99th {theirs[1]:.0f} ms")
    print(f"  labelog is {theirs[0] / ours[0]:.0f}x and {theirs[1] / ours[1]:.0f}x faster")
    print(f"  it restarts in {restart:.2f} s; labelog resumes {restart / resume:.1f}x faster")


if __name__ == "__main__":
    main()

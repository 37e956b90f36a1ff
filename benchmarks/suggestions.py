"""What a language model's suggestions gain, on three sets that have its labels beside people's.

    python benchmarks/suggestions.py --data FOLDER

Runs are those of `labelog simulate`: test cards count among the answers, and accuracy is on all
reserved items. The language model is scored on the same items.
"""

import argparse
from copy import copy
from dataclasses import replace

import numpy as np
from public_sets import add_options, encode, encoded_hints, read_rows

from labelog.client.llm.campaign import SELECTIVE_ROUND
from labelog.server.experiments.simulation import Run, Simulation
from labelog.server.fitting.suggested import hide_test_suggestions
from labelog.server.learning.encoders import Content, choose_encoder
from labelog.server.learning.examples import Examples
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.models.default.model import DefaultModel
from labelog.server.learning.suggestions.choosing import most_instructive
from labelog.server.learning.suggestions.distillation import distilled
from labelog.server.learning.suggestions.suggested_rows import Suggestions, with_suggestions
from labelog.server.model_file import saved_form

SETS = ("climate_stance_llm", "banking77_llm", "imdb_llm")
BUDGET, BATCH, FROM = 300, 10, 50


def load(options, name):
    """A simulation with no suggestions, and the language model's."""
    rows = read_rows(options.data / name / "all.csv")
    texts = [row["text"] for row in rows]
    spec = choose_encoder("text", options.encoder, [*map(Content, texts[::10])])
    distinct = np.sort(np.unique(texts, return_index=True)[1])
    items = Examples(texts, encode(texts, spec["name"], options.cache))[distinct]
    rows = [rows[row] for row in distinct]
    classes = sorted({row["label"] for row in rows})
    y, said = (np.array([classes.index(row[x]) for row in rows]) for x in ("label", "suggestion"))
    hints = encoded_hints(classes, spec["name"], options.cache)
    confidence = [float(row.get("confidence") or "nan") for row in rows]
    simulation = Simulation(items, y, classes, BUDGET, BATCH, hints=hints)
    return simulation, Suggestions.of("language model", said, confidence)


def run(simulation, suggestions, seed, budget=BUDGET):
    """The accuracy after each batch, and the last learner."""
    simulation = replace(simulation, X=with_suggestions(simulation.X, suggestions), budget=budget)
    accuracies = []
    for learner in simulation.iterate(Run(seed=seed)):
        accuracies.append(simulation.measure(learner).score.accuracy)
    return np.array(accuracies), learner


def chosen_fifth(dataset, said):
    """The suggestions that `labelog suggest --limit` would buy before anyone answers."""
    count, model = len(dataset), DefaultModel()
    dataset = copy(dataset)
    dataset.y, asked = np.full(count, -1), np.zeros(count, bool)
    order = np.random.default_rng(dataset.seed).permutation(count)
    while left := count // 5 - asked.sum():
        dataset.X = with_suggestions(dataset.X, [said.without(~asked)])
        choice = said.source, order[~asked[order]], dataset.test, min(SELECTIVE_ROUND, left)
        asked[most_instructive(model, dataset, *choice)] = True
    return said.without(~asked)


def taken_away(learner, y):
    """The accuracy of the model file, as its card would measure it on every reserved item."""
    dataset = learner.dataset
    hide_test_suggestions(dataset, np.arange(len(y)))
    twin = distilled(ActiveLearner(learner.model, dataset, None, seed=learner.seed).fit())
    rows = np.flatnonzero(dataset.test)
    return np.mean(saved_form(twin).predict_proba(dataset.rows(rows)).argmax(axis=1) == y[rows])


def calibration_error(learner, y):
    """On the items that nobody has answered, in ten bins."""
    rows = learner.dataset.get_unlabeled_indices()
    probabilities = learner.predict_proba(learner.dataset.rows(rows))
    stated, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == y[rows]
    return np.abs(np.bincount((10 * stated).astype(int), stated - right)).sum() / len(rows)


def measure(simulation, said, seed):
    y, random = simulation.y, np.random.default_rng(seed)
    alone, learner = run(simulation, [], seed)
    together, weighing = run(simulation, [said], seed)
    fifths = {
        "a random fifth": said.without(random.permutation(len(y)) >= len(y) // 5),
        "a fifth by --limit": chosen_fifth(learner.dataset, said),
    }
    return {
        "language model": np.mean((said.choices == y)[learner.dataset.test]),
        "alone": alone,
        "together": together,
        "shuffled": run(simulation, [said[random.permutation(len(y))]], seed)[0],
        "calibration error": calibration_error(weighing, y),
        "file, 300 answers": taken_away(learner, y),
        **{
            f"file, 100 answers, {name}": taken_away(run(simulation, [fifth], seed, 100)[1], y)
            for name, fifth in fifths.items()
        },
    }


def report(name, runs):
    mean = {key: np.mean([each[key] for each in runs], axis=0) for key in runs[0]}
    gain = mean["together"] - np.maximum(mean["alone"], mean["language model"])
    counted = slice(FROM // BATCH - 1, None)
    mean["least gain on the better"], mean["gain at 300"] = gain[counted].min(), gain[-1]
    mean["most that shuffling costs"] = (mean["alone"] - mean["shuffled"])[counted].max()
    print(f"{name}: at 50, 100 and 300 answers")
    for key, values in mean.items():
        shown = values[np.array([50, 100, 300]) // BATCH - 1] if values.ndim else [values]
        print(f"  {key:38}", *(f"{value:6.3f}" for value in shown), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--encoder", help="by default, the one that a new project gets")
    parser.add_argument("--sets", nargs="+", default=SETS)
    options = parser.parse_args()
    for name in options.sets:
        simulation, said = load(options, name)
        report(name, [measure(simulation, said, seed) for seed in range(options.seeds)])


if __name__ == "__main__":
    main()

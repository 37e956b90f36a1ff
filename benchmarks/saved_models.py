"""Whether a model file is as good, and as sure, as the model that it was saved from.

    python benchmarks/saved_models.py --data FOLDER [--vectors FOLDER]

Each model is fitted on seeded samples of train.csv, with the rest as its pool, and then scores
test.csv live and in its saved form. A cell holds the largest difference over the sample sizes.
The script fails if one is over its limit.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from public_sets import read_rows
from simulations import print_head, print_row

from labelog.server.learning import registry
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Examples, Hints
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.metrics.scores import score
from labelog.server.learning.selectors.base import confidence
from labelog.server.model_file import saved_form

LIMITS = {"Accuracy": 0.01, "Macro-F1": 0.01, "Confidence": 0.02}
COLUMNS = {"dailydialog": "emotion"}
"""Its most skewed question. The other sets have only `label`."""


def read_split(folder, split, vector_folder):
    """The examples, each row's labels, and the width of each encoder's vectors."""
    rows = read_rows(folder / f"{split}.csv")
    files = sorted(vector_folder.glob(f"{folder.name}.{split}.*.npy")) if vector_folder else []
    views = [np.load(file) for file in files]
    vectors = np.hstack([np.zeros((len(rows), 0)), *views]).astype(np.float16)
    labels = [set(row[COLUMNS.get(folder.name, "label")].split("|")) - {""} for row in rows]
    widths = tuple(view.shape[1] for view in views)
    return Examples([row["text"] for row in rows], vectors), labels, widths


def differences(model, size, train, test):
    (X, labels, widths), (test_X, test_labels, _) = train, test
    classes = sorted(set().union(*labels, *test_labels))
    multi_label = any(len(each) != 1 for each in labels)
    dataset = Dataset(
        X_unlabeled=X, classes=classes, hints=Hints(views=widths), multi_label=multi_label
    )
    rows = np.random.default_rng(0).permutation(len(X))[:size]
    dataset.tag_elements(rows, [labels[row] if multi_label else min(labels[row]) for row in rows])
    learner = ActiveLearner(registry.make_model(model), dataset, None).fit()
    true = np.array([[label in each for label in classes] for each in test_labels])

    def figures(predictor):
        probabilities = predictor.predict_proba(test_X)
        found = score(true if multi_label else true.argmax(axis=1), probabilities, classes)
        return found.accuracy, found.macro_f1, confidence(probabilities, multi_label).mean()

    return np.abs(np.subtract(figures(learner), figures(saved_form(learner))))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder of the public sets")
    parser.add_argument("--vectors", type=Path, help="a folder of SET.SPLIT.ENCODER.npy files")
    parser.add_argument("--sets", nargs="+", help="by default, all that have a test.csv")
    parser.add_argument("--models", nargs="+", default=[*registry.MODELS])
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 2400, 2600, sys.maxsize])
    options, missed = parser.parse_args(), False
    print_head("Set", "Vectors", "Model", *LIMITS)
    for name in options.sets or sorted(x.parent.name for x in options.data.glob("*/test.csv")):
        for vectors in dict.fromkeys([None, options.vectors]):
            splits = [read_split(options.data / name, x, vectors) for x in ("train", "test")]
            sizes = sorted({min(size, len(splits[0][0])) for size in options.sizes})
            for model in options.models if vectors is None or splits[0][2] else ():
                worst = np.max([differences(model, size, *splits) for size in sizes], axis=0)
                missed |= (worst > [*LIMITS.values()]).any()
                print_row(name, "yes" if vectors else "no", model, *(f"{x:.4f}" for x in worst))
    sys.exit("A saved model is further from its live one than the limits allow." if missed else 0)


if __name__ == "__main__":
    main()

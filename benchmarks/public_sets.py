"""The public text sets with their sentence vectors, which are encoded once and kept."""

import csv
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

import numpy as np

from labelog.server.learning.encoders import (
    Content,
    choose_encoder,
    encode_in_batches,
    load_encoder,
)
from labelog.server.learning.examples import Examples, Hints
from labelog.server.learning.text.phrases import phrases_to_encode


@dataclass
class PublicSet:
    name: str
    encoder: str
    cache: Path
    classes: list[str]
    train: Examples
    train_y: np.ndarray
    test: Examples
    test_y: np.ndarray

    def hints(self, classes, **said):
        return encoded_hints(classes, self.encoder, self.cache, **said)


def encoded_hints(classes, encoder, cache, **said):
    """The hints of a project with these label names, with their phrases encoded."""
    phrases = phrases_to_encode(classes, Hints(**said))
    parts = [encode(phrases, part, cache) for part in encoder.split("+")]
    vectors = dict(zip(phrases, np.hstack(parts), strict=True))
    return Hints(**said, vectors=vectors, views=tuple(part.shape[1] for part in parts))


def add_options(parser):
    parser.add_argument("--data", type=Path, required=True, help="the folder of the public sets")
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path.home() / ".cache" / "labelog-benchmarks",
        help="where vectors and the peers' curves are kept between runs",
    )
    parser.add_argument("--seeds", type=int, default=5)


def load_set(options, name, multi_label=False, encoder=None):
    """A set as a new project would see it: by default, with the encoder that labelog chooses."""
    splits = [read_rows(options.data / name / f"{split}.csv") for split in ("train", "test")]
    texts = [[row["text"] for row in rows] for rows in splits]
    answers = [[set(row["label"].split("|")) - {""} for row in rows] for rows in splits]
    classes = sorted(set().union(*answers[0], *answers[1]))
    sample = [Content(text) for text in texts[0][:: len(texts[0]) // 500]]
    encoder = encoder or choose_encoder("text", None, sample)["name"]
    parts = []
    for split_texts, split_answers in zip(texts, answers, strict=True):
        marks = np.array([[label in answer for label in classes] for answer in split_answers])
        vectors = encode(split_texts, encoder, options.cache)
        parts += [Examples(split_texts, vectors), marks * 1 if multi_label else marks.argmax(1)]
    return PublicSet(name, encoder, options.cache, classes, *parts)


def read_rows(path):
    csv.field_size_limit(2**30)
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def encode(texts, encoder, folder):
    """Vectors as a project stores them, in float16. Of `A+B`, each part is kept by itself."""
    if "+" in encoder:
        return np.hstack([encode(texts, part, folder) for part in encoder.split("+")])
    path = vector_file(texts, encoder, folder)
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        np.save(path, encode_in_batches(_encoder(encoder), [*map(Content, texts)]))
    return np.load(path)


def vector_file(texts, encoder, folder):
    return folder / f"{sha256(repr([encoder, *texts]).encode()).hexdigest()[:20]}.npy"


@cache
def _encoder(name):
    return load_encoder(choose_encoder("text", name, []))

"""Texts encoded per second by each default encoder, beside sentence-transformers and fastembed.

python benchmarks/encoding.py --data FOLDER
"""

import argparse
import json
import os
import random
import tempfile
from pathlib import Path

import numpy as np
import peers
import torch
from encoding_peer import rate
from huggingface_hub import snapshot_download
from public_sets import read_rows
from sentence_transformers import SentenceTransformer
from simulations import print_head, print_row

from labelog.server.learning.encoders import Content, choose_encoder, load_encoder

ENGLISH_SETS = {"banking77": 1000, "tweeteval_emotion": 500, "20newsgroups6": 80}
SETS = {
    "Xenova/all-MiniLM-L6-v2": ENGLISH_SETS,
    "intfloat/e5-small-v2": ENGLISH_SETS,
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": {
        "fb_task_oriented_es": 1000,
        "tweets_sentiment_es": 500,
    },
}


def fastembed_rate(options, name, texts, threads):
    """Its own builds are in other repositories, so it is given the model's full-precision graph."""
    folder = Path(snapshot_download(name, allow_patterns=["*.json", "onnx/model.onnx"]))
    if not (folder / "onnx/model.onnx").is_file():
        return "no graph"
    python = peers.python_of(options.peers, "fastembed", ["fastembed==0.10.1"])
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "texts.json")).write_text(json.dumps(texts))
        script = Path(__file__).with_name("encoding_peer.py")
        return f"{peers.run(python, script, folder, file, threads):,.0f}"


def measure(options, name, texts, threads):
    spec = choose_encoder("text", name, [])
    encoder = load_encoder(spec, threads=threads)
    torch.set_num_threads(threads)
    peer = SentenceTransformer(name.replace("Xenova/", "sentence-transformers/"), device="cpu")

    def theirs(batch):
        return peer.encode(batch, prompt=spec.get("prefix"), normalize_embeddings=True)

    def ours(batch):
        return encoder.encode([Content(text) for text in batch])

    speeds = rate(ours, texts, threads), rate(theirs, texts, threads)
    cosine = np.median((ours(texts[:64]) * theirs(texts[:64])).sum(axis=1))
    return (
        *(f"{speed:,.0f}" for speed in speeds),
        f"{speeds[0] / speeds[1]:.1f}",
        fastembed_rate(options, name, texts, threads),
        f"{cosine:.3f}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder of the public sets")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, os.cpu_count()])
    parser.add_argument("--share", type=float, default=1, help="of the usual number of texts")
    peers.add_option(parser)
    options = parser.parse_args()
    columns = ("labelog", "sentence-transformers", "Ratio", "fastembed", "Median cosine")
    print_head("Encoder", "Set", "Threads", *columns)
    for name, sets in SETS.items():
        for data, count in sets.items():
            rows = read_rows(options.data / data / "train.csv")
            sample = random.Random(0).sample(rows, int(count * options.share))
            for threads in options.threads:
                figures = measure(options, name, [row["text"] for row in sample], threads)
                print_row(name.partition("/")[2], data, threads, *figures)


if __name__ == "__main__":
    main()

"""Texts encoded per second, beside sentence-transformers with its defaults on the same cores.

python benchmarks/encoding.py --data FOLDER
"""

import argparse
import os
import random
import time
from pathlib import Path

import torch
from public_sets import read_rows
from sentence_transformers import SentenceTransformer
from simulations import print_head, print_row

from labelog.server.learning.encoders import Content, choose_encoder, load_encoder

SETS = {"banking77": 2000, "tweeteval_emotion": 1000, "20newsgroups6": 150}


def rate(encode, items, clock):
    """The best of three runs, after one to warm up."""
    encode(items[:32])
    seconds = []
    for _ in range(3):
        start = clock()
        encode(items)
        seconds.append(clock() - start)
    return len(items) / min(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder of the public sets")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, os.cpu_count()])
    parser.add_argument("--share", type=float, default=1, help="of the usual number of texts")
    options = parser.parse_args()
    peer = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    print_head("Set", "Threads", "labelog", "sentence-transformers", "Ratio")
    for name, count in SETS.items():
        rows = read_rows(options.data / name / "train.csv")
        texts = [row["text"] for row in random.Random(0).sample(rows, int(count * options.share))]
        for threads in options.threads:
            torch.set_num_threads(threads)
            clock = time.process_time if threads == 1 else time.perf_counter
            encoder = load_encoder(choose_encoder("text", None, []), threads=threads)
            ours = rate(encoder.encode, [Content(text) for text in texts], clock)
            theirs = rate(peer.encode, texts, clock)
            print_row(name, threads, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.1f}")


if __name__ == "__main__":
    main()

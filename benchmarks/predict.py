"""Time and peak memory of `labelog predict` as the file grows to a million rows.

python benchmarks/predict.py --data FOLDER

The model is the default on 1,000 banking77 answers, with no encoder, whose own speed would hide
all else. Each row joins halves of two texts, so that rows seldom repeat.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

LABELOG = [sys.executable, "-m", "labelog"]


def write(path: Path, header: list[str], rows) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)
    return path


def measure(*arguments: object) -> tuple[float, float]:
    """Seconds of processor time, and peak megabytes."""
    process = subprocess.Popen([*LABELOG, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"labelog {arguments[0]} failed")
    kilobyte = 1024 if sys.platform == "darwin" else 1
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / kilobyte / 1024


def main(data: Path, folder: Path) -> None:
    rng = random.Random(0)
    with (data / "banking77" / "train.csv").open(encoding="utf-8", newline="") as file:
        rows = [(row["text"], row["label"]) for row in csv.DictReader(file)]
    answers = write(folder / "answers.csv", ["text", "label"], rng.sample(rows, 1000))
    measure("init", folder / "p.labelog", answers, "--encoder", "none")
    measure("train", folder / "p.labelog", "--out", folder / "p.model")
    words = [text.split() for text, _ in rows]

    def text() -> list[str]:
        first, second = rng.choices(words, k=2)
        return [" ".join(first[: len(first) // 2] + second[len(second) // 2 :])]

    print("| Rows | Processor time | Peak memory |\n| --- | --- | --- |")
    for count in (10_000, 1_000_000):
        file = write(folder / "new.csv", ["text"], (text() for _ in range(count)))
        seconds, megabytes = measure("predict", folder / "p.model", file, folder / "out.csv")
        print(f"| {count:,} | {seconds:.1f} s | {megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    with TemporaryDirectory() as temporary:
        main(parser.parse_args().data, Path(temporary))

"""Times a key press to the next card, as a terminal sees it, over one long sitting.

It runs `labelog label` on banking77 in a pseudo-terminal, with the trainer and the encoder at work,
and waits after each key until the next card's heading has been written.

    python benchmarks/keypress.py --data FOLDER
"""

import argparse
import os
import pty
import re
import select
import shutil
import statistics
import subprocess
import sys
import termios
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from labelog.client.tui.keys import GLANCE

STYLE = re.compile(rb"\x1b\[[0-9;]*m")
HEADING = re.compile("#([0-9]+) · ".encode())
PATIENCE = 60


def next_card(terminal, last_id):
    """Reads the screen's updates until they hold the heading of another item's card."""
    written, deadline = b"", time.monotonic() + PATIENCE
    while select.select([terminal], [], [], max(deadline - time.monotonic(), 0))[0]:
        written += os.read(terminal, 1 << 16)
        for item_id in HEADING.findall(STYLE.sub(b"", written)):
            if item_id != last_id:
                return item_id
    raise SystemExit(f"No card came in {PATIENCE} s.")


def drain(terminal, seconds):
    deadline = time.monotonic() + seconds
    while select.select([terminal], [], [], max(deadline - time.monotonic(), 0))[0]:
        os.read(terminal, 1 << 16)


def sitting(file, answers, size):
    """The seconds to the first card, and from each key to the card after it."""
    terminal, inside = pty.openpty()
    termios.tcsetwinsize(inside, size)
    began = time.perf_counter()
    client = subprocess.Popen(
        [sys.executable, "-m", "labelog", "label", file, "--ignore-labels"],
        stdin=inside,
        stdout=inside,
        stderr=inside,
        env={**os.environ, "TERM": "xterm-256color", "PYTHONUTF8": "1"},
    )
    try:
        item_id = next_card(terminal, None)
        first_card, waits = time.perf_counter() - began, []
        for number in range(answers):
            # Any sooner, or the same key again, and the client rightly takes it for an accident.
            drain(terminal, GLANCE + 0.005)
            pressed = time.perf_counter()
            os.write(terminal, b"12"[number % 2 :][:1])
            item_id = next_card(terminal, item_id)
            waits.append(time.perf_counter() - pressed)
        return first_card, waits
    finally:
        client.terminate()
        while client.poll() is None:
            drain(terminal, 0.1)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder of the public sets")
    parser.add_argument("--answers", type=int, default=5250)
    parser.add_argument("--size", type=int, nargs=2, default=(36, 120), metavar=("ROWS", "COLUMNS"))
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        file = shutil.copyfile(options.data / "banking77" / "train.csv", Path(folder) / "train.csv")
        first_card, waits = sitting(file, options.answers, options.size)
    print(f"First card, import included: {first_card:.2f} s\n")
    print("| Answers | Median | 95th percentile | 99th percentile |\n| --- | --- | --- | --- |")
    span = min(250, len(waits) // 2)
    for start in (0, (len(waits) - span) // 2, len(waits) - span):
        cuts = statistics.quantiles(waits[start : start + span], n=100, method="inclusive")
        figures = " | ".join(f"{1000 * cuts[at - 1]:.0f} ms" for at in (50, 95, 99))
        print(f"| {start + 1:,} to {start + span:,} | {figures} |")


if __name__ == "__main__":
    main()

"""Import time beside Label Studio, and labelog's memory at a million rows.

python benchmarks/importing.py --data FOLDER

Both get the same CSV. labelog's time includes starting its process and taking in the labels as
answers. Label Studio is already running, and keeps the label as one more column.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import peers
import texts
from label_studio import VERSION, LabelStudio

LABELOG = [sys.executable, "-m", "labelog"]
# A child's peak memory starts at its parent's, so a small process in between does the measuring.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - started, peak / (2**20 if sys.platform == "darwin" else 2**10))
"""


def labelog_import(source, rows):
    """Seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder) / "benchmark.labelog"
        command = [sys.executable, "-c", MEASURE, *LABELOG, "init", project, source]
        seconds, megabytes = map(float, subprocess.check_output(command).split())
        status = json.loads(subprocess.check_output([*LABELOG, "status", project, "--json"]))
    assert status["items"] == status["labeled"] == rows, status
    return seconds, megabytes


def label_studio_import(studio, source, rows, labels):
    project = studio.create_project({"label": labels})
    seconds = studio.import_file(project, source)
    assert studio.task_count(project) == rows
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the public sets")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--many-rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3, help="the median is reported")
    peers.add_option(parser)
    options = parser.parse_args()
    rows, repeats = options.rows, range(options.repeats)
    with tempfile.TemporaryDirectory() as folder:
        source = texts.write_csv(Path(folder) / "texts.csv", options.data, rows)
        labels = sorted({label for _, label in texts.labeled_texts(options.data, rows)})
        ours = [labelog_import(source, rows) for _ in repeats]
        with LabelStudio(options.peers) as studio:
            theirs = statistics.median(
                label_studio_import(studio, source, rows, labels) for _ in repeats
            )
        source = texts.write_csv(source, options.data, options.many_rows)
        long_seconds, most_megabytes = labelog_import(source, options.many_rows)
    seconds, megabytes = map(statistics.median, zip(*ours, strict=True))
    print("| Rows | labelog | Its peak memory | Label Studio", VERSION, "| Ratio |")
    print("| --- " * 5 + "|")
    print(
        f"| {rows:,} | {seconds:.2f} s | {megabytes:.0f} MB | {theirs:.1f} s "
        f"| {theirs / seconds:.1f}x |"
    )
    print(f"| {options.many_rows:,} | {long_seconds:.1f} s | {most_megabytes:.0f} MB | | |")


if __name__ == "__main__":
    main()

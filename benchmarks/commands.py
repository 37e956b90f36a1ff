"""Every command on a small and a large project, each with 1,000 answers.

python benchmarks/commands.py --data FOLDER [--items 10000 1000000]
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

from projects import make_project, run, serving
from texts import write_csv

import labelog


def timings(folder, data, items):
    project, source, truth = make_project(folder, data, items)
    with serving(project) as (_, address), labelog.connect(**address) as client:
        next(each for each in client.updates() if each.activity.done > 6000)
        card = client.next()
        for _ in range(1000):
            card = client.answer(card, truth[int(card.item_id) - 1])
        next(each for each in client.updates() if each.questions[0].score.trained_on > 850)
        last = client.overview().iteration
    more = write_csv(folder / "more.csv", data, 1000, labeled=False)
    more.write_text(more.read_text().replace("\n", "\nnew").removesuffix("new"))
    commands = {
        "init": ["init", folder / f"again-{items}.labelog", source],
        "status": ["status", project],
        "log --item": ["log", project, "--item", 7],
        "log": ["log", project],
        "replay": ["replay", project],
        "diff": ["diff", project, 1, last],
        "review": ["review", project],
        "search": ["search", project, "card arrived"],
        "search --by meaning": ["search", project, "lost wallet", "--by", "meaning"],
        "agreement": ["agreement", project],
        "report": ["report", project],
        "export": ["export", project, folder / "out.csv"],
        "export --all": ["export", project, folder / "out.csv", "--all"],
        "train": ["train", project, "--out", folder / "model"],
        "verify": ["verify", project],
        "backup": ["backup", project, folder / f"backup-{items}.labelog"],
        "fork": ["fork", project, folder / f"fork-{items}.labelog", "--iteration", last],
        "add (1,000 rows)": ["add", project, more],
        "team invite": ["team", "invite", project, "ana"],
        "revert": ["revert", project, "--since", "2001-01-01", "--yes"],
        "redact": ["redact", project, 7, "--yes"],
    }
    return {name: run(*command) for name, command in commands.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the public sets")
    parser.add_argument("--items", type=int, nargs="+", default=[10_000, 1_000_000])
    options = parser.parse_args()
    rows = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for items in options.items:
            for name, seconds in timings(Path(folder), options.data, items).items():
                rows[name].append(f"{seconds:.1f}")
    print("| Seconds | " + " | ".join(f"{items:,} items" for items in options.items) + " |")
    print("| --- " * (len(options.items) + 1) + "|")
    for name, cells in rows.items():
        print(f"| `{name}` | {' | '.join(cells)} |")

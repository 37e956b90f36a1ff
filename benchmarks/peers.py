"""The peers that benchmarks run, each installed in an environment of its own."""

import json
import subprocess
import sys
import venv
from pathlib import Path

REQUIREMENTS = {
    "scikit-activeml": ["scikit-activeml==1.0.1"],
    "small-text": ["small-text==1.4.1"],
    "modAL": ["modAL-python==0.4.2.1", "scikit-learn<1.8"],
    "ASReview": ["asreview==3.0.8"],
}


def add_option(parser):
    parser.add_argument(
        "--peers",
        type=Path,
        default=Path.home() / ".cache" / "labelog-peers",
        help="where the peers are installed, on first use",
    )


def python_of(folder, name, requirements=None):
    """The interpreter of a peer's environment, which is made if it is missing or out of date."""
    wanted = requirements or REQUIREMENTS[name]
    home = folder / name
    python, receipt = home / "bin" / "python", home / "installed.json"
    if not receipt.exists() or json.loads(receipt.read_text()) != wanted:
        print(f"installing {name} in {home}", file=sys.stderr)
        venv.create(home, symlinks=True)
        pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", *wanted]
        subprocess.run(pip, check=True, stdout=sys.stderr)
        receipt.write_text(json.dumps(wanted))
    return python


def run(python, script, *arguments):
    """Runs a script in a process of its own, and reads the JSON on its last line of output."""
    command = [python, script, *map(str, arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])

"""Every timed benchmark in turn, beside its peer. It takes about half an hour on a quiet machine.

python benchmarks/speed.py --data FOLDER
"""

import subprocess
import sys
from pathlib import Path

TIMED = "serving iteration keypress encoding importing mistakes commands predict"

if __name__ == "__main__":
    for name in TIMED.split():
        print(f"\n## {name}", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        subprocess.run([sys.executable, script, *sys.argv[1:]], check=True)

"""Makes images/client.svg: the real client on the demo, with the demo's own labels as the answers.

python docs/screenshot.py
"""

import asyncio
import csv
import io
import os
import re
import subprocess
import sys
from importlib.resources import as_file, files
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.terminal_theme import TerminalTheme

from labelog.client.cli.local_server import LocalServer
from labelog.client.tui.app import make_app
from labelog.client.tui.keys import REPEAT

ANSWERS = 120
SIZE = (108, 30)
COLORS = ["15161e", "f7768e", "9ece6a", "e0af68", "7aa2f7", "bb9af7", "7dcfff", "c8d0ee"]
THEME = TerminalTheme((26, 27, 38), (216, 222, 244), [tuple(bytes.fromhex(x)) for x in COLORS])


async def label(client, truth):
    app = make_app(client)
    async with app.run_test(size=SIZE) as pilot:
        session = app.session
        while session.overview.activity.doing or not session.overview.iteration:
            await pilot.pause(0.1)
        while session.overview.progress.labeled < ANSWERS or not session.mode.card.marks:
            await pilot.pause(2 * REPEAT)
            digits = {one.name: one.digit for one in session.question.labels}
            await pilot.press(str(digits[truth[session.mode.card.text]]))
            await session.prompt.keys.join()
        await pilot.pause(3)
        return as_svg(app)


def as_svg(app):
    """As `App.export_screenshot`, but with a terminal palette of our choice and no web font."""
    console = Console(width=SIZE[0], height=SIZE[1], file=io.StringIO(), record=True)
    console.print(app.screen._compositor.render_update(full=True, simplify=True))
    svg = console.export_svg(title="labelog demo", theme=THEME, unique_id="labelog")
    svg = re.sub(r"@font-face \{.*?\}\s*|<!--.*?-->", "", svg, flags=re.DOTALL)
    return svg.replace("Fira Code, monospace", "Menlo, 'DejaVu Sans Mono', Consolas, monospace")


def main():
    os.environ["LABELOG_NAME"] = "you"
    demo = files("labelog.client.demo") / "messages.csv"
    with TemporaryDirectory() as folder, as_file(demo) as file:
        rows = csv.DictReader(file.read_text(encoding="utf-8").splitlines())
        truth = {row["text"]: row["label"] for row in rows}
        project = Path(folder) / "demo.labelog"
        # A test share this large gives a score within the demo's few items.
        flags = ["--ignore-labels", "--test-share", "0.35"]
        subprocess.run([sys.executable, "-m", "labelog", "init", project, file, *flags], check=True)
        server = LocalServer(project, [])
        with server.client() as client:
            svg = asyncio.run(label(client, truth))
        server.wait_until_stopped()
    (Path(__file__).parent / "images" / "client.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_has_every_package():
    """An editable install finds a package that the list leaves out, and a wheel does not."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {
        x.parent for top in ("client", "server", "store") for x in (ROOT / top).rglob("*.py")
    }
    assert set(listed) == {"labelog"} | {
        ".".join(["labelog", *folder.relative_to(ROOT).parts]) for folder in folders
    }

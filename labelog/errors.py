"""The one error that every layer raises for a mistake the user can put right."""


class LabelogError(Exception):
    """Its message is one sentence that names the cause and the remedy."""

    exit_code = 1


def how_to_add(extra: str) -> str:
    """Never by name alone: a package of this name in a registry would be someone else's."""
    return f'install labelog again with its extra, as in `pip install ".[{extra}]"` in its folder'

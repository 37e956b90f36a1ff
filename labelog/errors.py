"""The one error that every layer raises for a mistake the user can put right."""


class LabelogError(Exception):
    """Its message is one sentence that names the cause and the remedy."""

    exit_code = 1


def how_to_add(extra: str) -> str:
    """By path, because a package of this name in a registry would be someone else's."""
    return f"run `pip install '.[{extra}]'` in labelog's folder"

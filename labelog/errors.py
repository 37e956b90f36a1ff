"""The one error that every layer raises for a mistake the user can put right."""


class LabelogError(Exception):
    """Its message is one sentence that names the cause and the remedy."""

    exit_code = 1

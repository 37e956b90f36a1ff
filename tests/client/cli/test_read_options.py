import click
import pytest
from click.testing import CliRunner

from labelog.client.cli.read_options import read_options
from labelog.server.protocol.records import ReadOptions


@click.command()
@read_options
def command(options):
    return options


def test_the_flags_become_read_options():
    assert command([], standalone_mode=False) == ReadOptions()
    flags = "--label-column a --label-column b --image-shape 8x8x3 --delimiter tab --decimal comma"
    assert command([*flags.split(), "--no-header"], standalone_mode=False) == ReadOptions(
        label_columns=("a", "b"), image_shape=(8, 8, 3), delimiter="\t", decimal=",", header=False
    )
    assert command(["--text-column", "a"], standalone_mode=False).text_column == "a"
    flags = "--text-column a --text-column b --one-hot x,y --suggestion-column llm"
    assert command(flags.split(), standalone_mode=False) == ReadOptions(
        text_column=("a", "b"), one_hot=("x", "y"), suggestion_columns=("llm",)
    )


@pytest.mark.parametrize("flags", [["--image-shape", "8"], ["--delimiter", "::"]])
def test_a_wrong_value_names_its_flag(flags):
    result = CliRunner().invoke(command, flags)
    assert result.exit_code == 2 and flags[0] in result.output

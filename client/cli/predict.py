"""`labelog predict`: a model file's answers for every row of a file."""

from pathlib import Path

import click

from labelog.client.cli.output import say, show
from labelog.client.cli.progress import progress_bar
from labelog.client.cli.read_options import read_options
from labelog.server.protocol.records import ReadOptions


@click.command()
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("file", required=False)
@click.argument("out", default="-")
@click.option("--out-format", metavar="NAME", help="OUT's format, if its suffix doesn't say.")
@click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@read_options
def predict(
    model: Path,
    file: str | None,
    out: str,
    out_format: str | None,
    cluster: str | None,
    options: ReadOptions,
) -> None:
    """Label a file with a model from `labelog train`.

    Writes each row of FILE to OUT, in order, with its label and confidence. Either may be - for
    standard input or output. With no FILE, shows the model's card.

    \b
    Example:
      labelog predict support.model new.csv predictions.csv
    """
    from labelog.server.api.predicting import load_model, predict_file
    from labelog.wording import counted

    loaded = load_model(model)
    if file is None:
        show(*str(loaded).splitlines())
        return
    if cluster is None:
        with progress_bar("Loading the encoder") as progress:
            loaded.load_encoder(progress)
    with progress_bar("Predicting") as progress:
        written = predict_file(
            loaded, file, out, options, out_format, progress, cluster, protected=[model]
        )
    say(*written.notes, f"Predicted {counted(written.rows, 'row')}.")

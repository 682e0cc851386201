"""The commands and their options. Each imports its work when called, so that --help is quick."""

import atexit
import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from knnlab import __version__
from knnlab.errors import USER_ERRORS, explain_error
from knnlab.pipeline import lifetime
from knnlab.text.phrases import escape_unencodable

app = typer.Typer(
    help="Reproducible k-nearest-neighbour experiments.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

SettingsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Set a config key, such as data.label=species."
    ),
]
CoresOption = Annotated[
    int | None,
    typer.Option("--cores", "-c", min=1, help="The number of cores to use. By default, all."),
]


@app.callback(invoke_without_command=True)
def _show_version(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    if version:
        print(f"knnlab {__version__}")


@app.command(epilog="Options after -- go to Snakemake, as in: knnlab run -- --unlock")
def run(
    context: typer.Context,
    files: Annotated[
        list[str] | None,
        typer.Argument(help="A .yaml config, or one or more data files. By default, config.yaml."),
    ] = None,
    settings: SettingsOption = None,
    auto: Annotated[
        bool, typer.Option("--auto", help="Learn the distance, and compare with other models.")
    ] = False,
    cores: CoresOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", "-n", help="List the steps that would run.")
    ] = False,
    profile: Annotated[
        str | None, typer.Option(help="Run on a cluster: slurm, or a Snakemake profile.")
    ] = None,
) -> None:
    """Run an experiment. Only the steps that a change affects are repeated."""
    from knnlab.pipeline.standby import start_standby

    assignments = settings or []
    if auto:
        assignments = ["model.preset=auto", "rivals=auto", *assignments]
    with start_standby() as standby:
        from knnlab.cli.run import run_experiment

        run_experiment(files or [], assignments, cores, dry_run, profile, context.obj, standby)


@app.command()
def example(
    name: Annotated[str | None, typer.Argument(help="A sample study, such as iris.")] = None,
) -> None:
    """List the sample studies, or write one into this folder. Nothing is overwritten."""
    from knnlab.cli.example import list_samples, write_sample

    if name is None:
        list_samples()
    else:
        write_sample(name)


@app.command()
def init(
    data_file: Annotated[
        str | None, typer.Argument(help="Your data. By default, data is generated.")
    ] = None,
    settings: SettingsOption = None,
) -> None:
    """Write a commented config.yaml. An existing one is never overwritten."""
    from knnlab.cli.init import init

    init(data_file, settings or [])


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="A model.npz, or its results folder.")],
    files: Annotated[
        list[str] | None,
        typer.Argument(help="A table, a folder, images or text files, or - for standard input."),
    ] = None,
    text: Annotated[list[str] | None, typer.Option(help="A document to predict.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A CSV file, or an .html page, to write.")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="List each row's neighbours.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the output file, whatever it holds.")
    ] = False,
    settings: SettingsOption = None,
    encoder: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="A copy of the model's pretrained encoder."),
    ] = None,
) -> None:
    """Predict new rows with a saved model."""
    from knnlab.cli.predict import predict

    predict(model, files or [], text or [], output, explain, force, settings or [], encoder)


@app.command()
def history() -> None:
    """List the runs that have finished in this folder."""
    from knnlab.cli.past_runs import show_history

    show_history()


@app.command()
def diff(
    first: Annotated[
        str,
        typer.Argument(help="A run's name, or the start of its key, as knnlab history lists them."),
    ],
    second: Annotated[str, typer.Argument(help="The run to compare it with.")],
) -> None:
    """Show the settings and scores that differ between two runs."""
    from knnlab.cli.past_runs import show_diff

    show_diff(first, second)


@app.command()
def clean(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", "-n", help="Only say how much space would be freed.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")] = False,
) -> None:
    """Delete the cached steps that no results folder needs."""
    from knnlab.cli.past_runs import clean_store

    clean_store(dry_run, is_confirmed=yes)


@app.command()
def archive(
    name: Annotated[str | None, typer.Argument(help="The name of a folder in results/.")] = None,
    without_data: Annotated[
        bool,
        typer.Option(
            "--without-data", help="Leave out the data, and every file that shows its rows."
        ),
    ] = False,
) -> None:
    """Pack a finished experiment into one zip that others can check."""
    from knnlab.cli.archives import archive_experiment

    archive_experiment(name, with_data=not without_data)


@app.command()
def verify(
    file: Annotated[Path, typer.Argument(help="A zip file from knnlab archive.")],
    rerun: Annotated[bool, typer.Option("--rerun", help="Repeat the experiment too.")] = False,
    data: Annotated[
        Path | None, typer.Option(help="A folder with the data that was left out.")
    ] = None,
    max_gb: Annotated[
        float | None, typer.Option(min=0, help="The disk space that the rerun may use, in GB.")
    ] = None,
    cores: CoresOption = None,
    encoders: Annotated[
        list[Path] | None,
        typer.Option(
            "--encoder",
            metavar="FOLDER",
            help="A copy of a pretrained encoder. Repeat it for several.",
        ),
    ] = None,
) -> None:
    """Check that an archive is intact. With --rerun, reproduce its results too."""
    from knnlab.cli.archives import verify_archive

    verify_archive(file, rerun, data, max_gb, cores, encoders or [])


def main() -> None:
    """Run the command line, and report an error of the user's without a traceback."""
    atexit.register(gc.freeze)  # Looking for garbage at the end only takes time.
    escape_unencodable(sys.stdout, sys.stderr)
    lifetime.interrupt_once_on(lifetime.list_termination_signals())
    arguments = sys.argv[1:]
    snakemake_options = []
    if arguments[:1] == ["run"] and "--" in arguments:
        separator = arguments.index("--")
        snakemake_options = arguments[separator + 1 :]
        arguments = arguments[:separator]
    try:
        app(arguments, prog_name="knnlab", obj=snakemake_options)
    except USER_ERRORS as error:
        sys.exit(f"Error: {explain_error(error)}")

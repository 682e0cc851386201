"""The commands `knnlab archive` and `knnlab verify`."""

from pathlib import Path

from knnlab.archive.comparison import RerunComparison
from knnlab.archive.contents import open_archive
from knnlab.archive.rerun import format_section, rerun
from knnlab.archive.write import write_archive
from knnlab.backend.threads import count_cores
from knnlab.config.load import merge_files, validate
from knnlab.errors import KnnlabError
from knnlab.store import lock, published
from knnlab.text.phrases import format_count, format_list, make_printable, suggest_spelling

_MAX_LISTED_NAMES = 20
_MAX_PATH_WIDTH = 120


def _choose_published_name(requested_name: str | None) -> str:
    """Return the requested experiment, or else the only published one, or that of config.yaml."""
    names = [folder.name for folder in published.list_folders()]
    if not names:
        raise KnnlabError("No experiment is published in results/. Run one first.")
    advice = f"Name one of {format_list(names, _MAX_LISTED_NAMES)}."
    if requested_name is None:
        name = names[0] if len(names) == 1 else validate(merge_files([], {})).name
        if name not in names:
            raise KnnlabError(f"Several experiments are published. {advice}")
        return name
    name = Path(requested_name).name  # The user may have typed results/<name>.
    if name not in names:
        raise KnnlabError(
            f"No published experiment is called {make_printable(name)}."
            f"{suggest_spelling(name, names)} {advice}"
        )
    return name


def archive_experiment(name: str | None, with_data: bool) -> None:
    """Write the archive of a published experiment, and say where it is."""
    name = _choose_published_name(name)
    with lock.hold("publish"):
        print(write_archive(name, with_data))


def verify_archive(
    file: Path,
    reruns: bool,
    data_folder: Path | None,
    max_gb: float | None,
    cores: int | None,
    encoder_folders: list[Path],
) -> None:
    """Check the digests of an archive's members, and if `reruns` also repeat its experiment."""
    with open_archive(file) as archive:
        archive.check()
        members = format_count(len(archive.members), "member")
        print(f"OK: all {members} match their digests.", flush=True)
        if not reruns:
            return
        print("Repeating the experiment in a scratch folder ...", flush=True)
        comparison = rerun(archive, data_folder, cores or count_cores(), max_gb, encoder_folders)
    for cause, mismatches in comparison.explained.items():
        print(format_section(cause, mismatches))
    print(state_verdict(comparison))


def state_verdict(comparison: RerunComparison) -> str:
    """Return the last line on a rerun all of whose differences have a known cause."""
    tables = comparison.unconfirmed
    if tables:
        n_changed = sum(table.n_changed for table in tables)
        n_predictions = sum(table.n_predictions for table in tables)
        files = format_list((table.file for table in tables), width=_MAX_PATH_WIDTH)
        return (
            "The results that depend on the corrected fit are not confirmed: it changes "
            f"{n_changed:,} of the {format_count(n_predictions, 'prediction')} in {files}."
        )
    files = format_list(comparison.compared)
    if comparison.explained:
        return f"OK: the results are the same in {files}, but for those differences."
    return f"OK: the results are the same in {files}."

"""The commands `knnlab archive` and `knnlab verify`."""

from pathlib import Path

from knnlab.archive.contents import opened
from knnlab.archive.rerun import as_lines, rerun
from knnlab.archive.write import write_archive
from knnlab.backend.threads import count_cores
from knnlab.config.load import gather, validate
from knnlab.errors import KnnlabError
from knnlab.store import lock, published
from knnlab.text.phrases import format_count, format_list, make_printable, suggest_spelling

_MAX_LISTED_NAMES = 20


def _choose_published_name(requested_name: str | None) -> str:
    """Return the requested experiment, or else the only published one, or that of config.yaml."""
    names = [folder.name for folder in published.list_folders()]
    if not names:
        raise KnnlabError("No experiment is published in results/. Run one first.")
    advice = f"Name one of {format_list(names, _MAX_LISTED_NAMES)}."
    if requested_name is None:
        name = names[0] if len(names) == 1 else validate(gather([], {})).name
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
    file: Path, reruns: bool, data_folder: Path | None, max_gb: float | None, cores: int | None
) -> None:
    """Check the digests of an archive's members, and if `reruns` also repeat its experiment."""
    with opened(file) as archive:
        archive.check()
        members = format_count(len(archive.members), "member")
        print(f"OK: all {members} match their digests.", flush=True)
        if not reruns:
            return
        print("Repeating the experiment in a scratch folder ...", flush=True)
        comparison = rerun(archive, data_folder, cores or count_cores(), max_gb)
    for cause, differences in comparison.excused.items():
        print(f"{cause}:{as_lines(differences)}")
    files = format_list(comparison.compared)
    if comparison.excused:
        print(f"OK: the results are the same in {files}, but for those differences.")
    else:
        print(f"OK: the results are the same in {files}.")

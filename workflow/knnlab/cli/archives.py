"""`knnlab archive` and `verify`."""

from pathlib import Path

from knnlab.archive.contents import opened
from knnlab.archive.rerun import as_lines
from knnlab.archive.rerun import rerun as repeat
from knnlab.archive.write import write_archive
from knnlab.backend.threads import count_cores
from knnlab.config.load import gather, validate
from knnlab.errors import KnnlabError
from knnlab.store import lock, published
from knnlab.text.phrases import format_count, format_list, make_printable, suggest_spelling


def _published_name(name: str | None) -> str:
    """By default the only published folder, or else that of config.yaml."""
    names = [folder.name for folder in published.folders()]
    if not names:
        raise KnnlabError("No experiment is published in results/. Run one first.")
    if name is None:
        name = names[0] if len(names) == 1 else validate(gather([], {})).name
        problem = "Several experiments are published."
    else:
        name = Path(name).name
        problem = f"No published experiment is called {make_printable(name)}.{suggest_spelling(name, names)}"
    if name not in names:
        raise KnnlabError(f"{problem} Name one of {format_list(names, 20)}.")
    return name


def archive(name: str | None, with_data: bool) -> None:
    name = _published_name(name)
    with lock.held("publish"):
        print(write_archive(name, with_data))


def verify(
    file: Path, rerun: bool, data: Path | None, max_gb: float | None, cores: int | None
) -> None:
    with opened(file) as own:
        own.check()
        print(
            f"OK: all {format_count(len(own.members), 'member')} match their digests.", flush=True
        )
        if rerun:
            print("Repeating the experiment in a scratch folder ...", flush=True)
            found = repeat(own, data, cores or count_cores(), max_gb)
            for cause, differences in found.excused.items():
                print(f"{cause}:{as_lines(differences)}")
            but = ", but for those differences" if found.excused else ""
            print(f"OK: the results are the same in {format_list(found.compared)}{but}.")

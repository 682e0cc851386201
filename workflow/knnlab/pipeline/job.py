"""The script that each job runs: `python job.py FOLDER RULE THREADS LOG [OUTPUT [BATCH]]`.

FOLDER holds the run's plan, OUTPUT is the manifest to write, and BATCH says which shard to search.
`python job.py --serve SOCKET MODULES...` starts the fork server that works for a local run's jobs.
"""

import os
import signal
import sys

_INITIAL_PATH = list(sys.path)


def _put_package_on_path() -> None:
    """Make sure that steps run the very source files that their keys were made from.

    This does without pathlib, which would slow the start of every job.
    """
    package_parent = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    if package_parent not in sys.path:
        sys.path.insert(0, package_parent)


_put_package_on_path()

from knnlab.pipeline import server  # noqa: E402


def _complete_search_path() -> None:
    """Find the installed packages, if -S put that off, in the order that any other process does."""
    if sys.flags.no_site:
        import site

        # The package's parent may be site-packages, which must not stay ahead of PYTHONPATH.
        sys.path[:] = _INITIAL_PATH
        site.main()
        _put_package_on_path()


def _do_work(arguments: list[str]) -> None:
    """Do the job's work, in its own process or in a fork of the server."""
    from knnlab.pipeline import lifetime
    from knnlab.pipeline.job_work import run_job

    lifetime.exit_with(int(os.environ[lifetime.SNAKEMAKE_PID]))
    run_job(*arguments)


def _cache_sources_and_versions(module: str) -> None:
    """If the module is a step's, read its sources and versions, which every job of it checks."""
    from knnlab.pipeline import libraries, sources

    package, _, step = module.rpartition(".")
    if package == "knnlab.pipeline.steps":
        sources.digest_sources(step)
        libraries.find_versions(step)


def _run_server(socket_descriptor: str, *import_stages: str) -> None:
    """Work for the run's jobs. Each import stage is a list of modules, separated by spaces."""
    stages = [stage.split() for stage in import_stages]
    server.serve(int(socket_descriptor), stages, _cache_sources_and_versions, _do_work)


def main(arguments: list[str]) -> None:
    """Start the server, or have it do a job's work, or do that work here if there is none."""
    # Artifacts are whole or absent, so there is nothing to tidy, and Ctrl-C can end a job at once.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    is_server = arguments[0] == "--serve"
    if not is_server:
        exit_status = server.request_work(folder=arguments[0], arguments=arguments)
        if exit_status is not None:
            sys.exit(exit_status)
    _complete_search_path()
    if is_server:
        _run_server(*arguments[1:])
    else:
        _do_work(arguments)


if __name__ == "__main__":
    main(sys.argv[1:])

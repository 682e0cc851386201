"""What each Snakemake job runs: `python job.py FOLDER RULE THREADS LOG [BATCH]`.

FOLDER holds the run's plan. `python job.py --serve SOCKET MODULES...` starts the run's server.
"""

import os
import signal
import sys

# Steps must run the very source files that their keys were made from.
if (_home := os.path.dirname(os.path.dirname(os.path.dirname(__file__)))) not in sys.path:
    sys.path.insert(0, _home)

from knnlab.pipeline import server


def _work(arguments: list[str]) -> None:
    """Do the job's work, in its own process or in a fork of the server."""
    from knnlab.pipeline import lifetime
    from knnlab.pipeline.rule import main

    lifetime.exit_with(int(os.environ[lifetime.SNAKEMAKE_PID]))
    main(arguments)


if __name__ == "__main__":
    # Artifacts are whole or absent, so there is nothing to tidy, and Ctrl-C can end us at once.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.argv[1] == "--serve":
        from knnlab.pipeline import libraries

        # This reads nearly all the imports and the libraries' metadata, which the forks then know.
        libraries.find_versions("report")
        server.serve(int(sys.argv[2]), [stage.split() for stage in sys.argv[3:]], _work)
    elif (status := server.ask(sys.argv[1], sys.argv[1:])) is None:
        _work(sys.argv[1:])
    else:
        sys.exit(status)

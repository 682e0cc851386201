"""A process that imports Snakemake while the launcher reads the config and plans the run.

The launcher loads this module first of all, so it imports nothing that is slow.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

_PROGRAM = [sys.executable, "-P", str(Path(__file__).with_name("snakemake_main.py"))]


class Standby:
    """A waiting `process`. Unless it `uses_terminal`, its output goes to a log."""

    def __init__(self, uses_terminal: bool) -> None:
        output = None if uses_terminal else subprocess.DEVNULL
        environment = os.environ if uses_terminal else os.environ | {"PYTHONUTF8": "1"}
        self.process = subprocess.Popen(
            _PROGRAM, env=environment, stdin=subprocess.PIPE, stdout=output, stderr=output
        )

    @contextmanager
    def run(
        self,
        arguments: list[str],
        folder: Path,
        variables: dict[str, str],
        log: Path | None,
        server_folder: str = "",
        import_stages: Sequence[list[str]] = (),
    ) -> Iterator["subprocess.Popen[bytes]"]:
        """Have Snakemake run in the `folder` with more environment variables, during the block.

        With any `import_stages`, a fork server is first started in the `server_folder`.
        """
        order = {
            "arguments": arguments,
            "folder": str(folder.absolute()),
            "variables": os.environ | variables,
            "server_folder": server_folder,
            "import_stages": import_stages,
            "log": log and str(log.absolute()),
        }
        process = self.process
        assert process.stdin
        try:
            with suppress(BrokenPipeError):  # Its exit status then tells of the failure.
                process.stdin.write(json.dumps(order).encode() + b"\n")
                process.stdin.flush()
            yield process
        finally:
            process.communicate()  # This closes Snakemake's input, which tells it to stop.


@contextmanager
def start_standby(uses_terminal: bool = False) -> Iterator[Standby]:
    """Start the process, and kill it after the block if it has not ended.

    It is still running if it was not needed, or after a second Ctrl-C.
    """
    standby = Standby(uses_terminal)
    with standby.process:
        try:
            yield standby
        finally:
            standby.process.kill()

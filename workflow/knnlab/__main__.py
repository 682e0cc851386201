"""This makes `python -m knnlab` work where the `knnlab` command is not on the path."""

from knnlab.cli.main import main

main()

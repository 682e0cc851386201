"""`python -m knnlab`, for systems on which the `knnlab` command is not on the path."""

from knnlab.cli.main import main

main()

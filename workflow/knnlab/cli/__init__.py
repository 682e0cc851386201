"""The `knnlab` command. `main` declares the options; each other module does one command."""

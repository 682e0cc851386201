"""The `knnlab` command. `main` declares the options; the other modules do the work."""

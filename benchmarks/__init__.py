"""`make bench`: knnlab against its peers and against itself, side by side in one run."""

"""The search of sparse rows under a norm, through an inverted index."""

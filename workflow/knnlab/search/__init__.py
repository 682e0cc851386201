"""Exact nearest neighbours. `index` is the way in, and `neighbours` describes the result."""

"""Exact search: a fast filter proposes rows, and one float64 ranking decides among them."""

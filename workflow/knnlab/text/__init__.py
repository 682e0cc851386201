"""Formatting of the text that users read."""

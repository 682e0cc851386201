"""Scores of held-out rows, their intervals, and tests between models."""

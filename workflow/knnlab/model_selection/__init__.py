"""Splits, cross-validation of the candidates, and the selected model."""

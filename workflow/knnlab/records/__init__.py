"""Typed records that the planner, the steps and the report exchange. They import no NumPy."""

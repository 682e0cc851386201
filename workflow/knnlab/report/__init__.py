"""The tables, figures and texts that a run publishes, made from the steps' stored results."""

"""Simulated studies, in which the true score is known, to check the intervals and tests."""

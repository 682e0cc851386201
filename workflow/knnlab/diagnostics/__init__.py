"""Findings: facts about the data or the run that change how a score should be read."""

"""Readers, which turn files and Python objects into tables of cells."""

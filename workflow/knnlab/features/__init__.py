"""Conversion of tables to arrays of numbers, category codes and term counts."""

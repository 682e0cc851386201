"""`make bench`: knnlab against its peers and against itself, side by side in one run.

Each group is a module whose `make_rows` yields the lines of a Markdown table. Its docstring is the
table's caption, and its `COLUMNS`, if it has any, are the headings.
"""

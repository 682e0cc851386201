"""What a table's columns mean: the label, identifiers, groups and kinds of feature."""

"""Labels that are in a file of their own, the `labels_file`."""

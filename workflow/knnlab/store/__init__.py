"""What knnlab keeps on disk: the steps' artifacts, the published folders and the history."""

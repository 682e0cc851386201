"""What knnlab keeps on disk: artifacts, published folders, history and archives."""

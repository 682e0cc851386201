"""The mathematics. It takes arrays and returns arrays, and knows nothing of files."""

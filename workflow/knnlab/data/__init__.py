"""From users' files, or the generator, to features and labels."""

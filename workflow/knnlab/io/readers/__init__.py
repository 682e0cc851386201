"""The readers, each of which turns a `Request` into a `Table`, and what they share."""

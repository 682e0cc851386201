"""Archives: one zip that someone else can open, check and repeat."""

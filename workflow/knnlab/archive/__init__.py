"""An archive is one zip file of a run, which someone else can open, check and repeat."""

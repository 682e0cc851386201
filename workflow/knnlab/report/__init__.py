"""The tables, figures and texts that a run publishes. They read the steps' results, and fit nothing."""

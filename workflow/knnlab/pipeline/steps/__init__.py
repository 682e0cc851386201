"""One module for each rule. `run(task, out)` loads, calls and saves, and may return facts."""

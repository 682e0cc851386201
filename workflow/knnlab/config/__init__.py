"""The config: its schema, its YAML, candidates and ablation variants."""

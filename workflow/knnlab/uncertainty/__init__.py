"""How far one prediction can be trusted: its row's novelty, and its conformal set or interval."""

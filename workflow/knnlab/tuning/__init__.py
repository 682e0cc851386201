"""Parts, candidates, their out-of-fold scores, the choice, and its fit."""

"""What every layer may use: errors, limits, wording, array types. It imports no other layer."""

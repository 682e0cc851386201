"""McNemar's exact test of two accuracies on the same rows, and the interval that matches it.

A row is *discordant* if just one of the two models gets it right. The difference in accuracy is
`share * (2 * rate - 1)`, where `share` of the rows are discordant and the variant wins `rate` of
those. The test asks whether `rate` is a half.
"""

import numpy as np
from scipy.special import bdtr, betainc, betaincinv

from knnlab.constants import LEVEL

_QUANTILES = (np.arange(400) + 0.5) / 400  # For integrating over the discordant share.
_BISECTIONS = 50


def compute_p_value(n_losses: int, n_wins: int) -> float:
    """Return the two-sided p, given the discordant rows that the variant loses and wins."""
    return min(1.0, 2 * float(bdtr(min(n_losses, n_wins), n_losses + n_wins, 0.5)))


def compute_interval(n_losses: int, n_wins: int, n_rows: int) -> tuple[float, float]:
    """Return a 95% interval for the variant's accuracy minus the base's.

    It excludes 0 exactly when `compute_p_value` is under 0.05.
    """
    low = _find_lower_limit(n_losses, n_wins, n_rows)
    high = -_find_lower_limit(n_wins, n_losses, n_rows)  # The same, with the models swapped.
    return low, high


def _find_lower_limit(n_losses: int, n_wins: int, n_rows: int) -> float:
    """Return the 2.5th percentile of the difference, with `share` and `rate` both uncertain.

    Each follows the beta distribution whose percentiles are its Clopper-Pearson limits, on the
    side that makes the difference lowest: a small share if the variant wins significantly, and
    otherwise a large one. The percentile is found by bisection.
    """
    n_discordant = n_losses + n_wins
    is_significant_win = n_wins > n_losses and compute_p_value(n_losses, n_wins) < LEVEL
    if is_significant_win:
        alpha = float(n_discordant)
        beta = n_rows - n_discordant + 1.0
    else:
        alpha = n_discordant + 1.0
        beta = max(n_rows - n_discordant, 1e-9)  # It must be positive.
    if n_wins == 0:  # The rate's lower limit is then 0.
        return -float(betaincinv(alpha, beta, 1 - LEVEL / 2))

    shares = betaincinv(alpha, beta, _QUANTILES)
    low, high = (0.0, 1.0) if is_significant_win else (-1.0, 0.0)
    for _ in range(_BISECTIONS):
        difference = (low + high) / 2
        rates = np.clip((1 + difference / shares) / 2, 0, 1)
        if betainc(n_wins, n_losses + 1, rates).mean() < LEVEL / 2:
            low = difference
        else:
            high = difference
    return (low + high) / 2

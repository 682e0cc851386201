"""What the processor's vector instructions can do, and the sizes that follow from that."""

from numba.core import config
from numba.core.codegen import get_host_cpu_features

# What numba compiles for, which its settings can make less than the processor has.
_TARGET = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_FEATURES = _TARGET.split(",")
_HAS_AVX512 = "+avx512f" in _FEATURES

# The kernel compares a *group* of training rows with a *panel* of queries, which fills two vector
# registers with one query in each lane. Six rows then fill 12 of AVX2's 16 registers with totals,
# which is enough to hide the latency of a multiply-add.
ROWS_PER_GROUP = 6
PANEL_BYTES = 128 if _HAS_AVX512 else 64

# VNNI multiplies and adds integers in one step: 16 bits at twice the rate of floats, and 8 bits at
# four times. Without it AVX2 still gains from 16 bits, but AVX-512's floats are as quick.
HAS_VNNI = ("+avx512vnni" if _HAS_AVX512 else "+avxvnni") in _FEATURES
HAS_INTEGER_PRODUCT = HAS_VNNI or ("+avx2" in _FEATURES and not _HAS_AVX512)
_FEWEST_FEATURES_FOR_INTEGERS = 12 if HAS_VNNI else 20


def are_integers_faster(n_features: int) -> bool:
    """Return whether rows of this width are multiplied faster as integers than as floats."""
    return HAS_INTEGER_PRODUCT and n_features >= _FEWEST_FEATURES_FOR_INTEGERS

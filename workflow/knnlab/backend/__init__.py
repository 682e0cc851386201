"""How computations use the machine: threads, BLAS and numba."""

"""Numba kernels with hand-written gradients. `kernels/reference.py` defines what each computes."""

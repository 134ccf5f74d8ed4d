"""Triton kernels with hand-written gradients. `kernels/reference.py` defines what each computes.

Only `guard` and `trials` can be imported without Triton.
"""

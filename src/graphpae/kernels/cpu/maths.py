"""Elementary functions of float32 lanes, good to a few units in the last place."""

from typing import Any

from graphpae.kernels.cpu.lanes import floor, if_positive, maximum, power_of_two
from graphpae.kernels.cpu.launch import inlined


@inlined
def exp(x: Any) -> Any:
    """For x <= 0. It levels out at e^-50, which keeps slow denormal numbers out of later products."""
    x = maximum(x, -50.0)
    whole = floor(x * 1.4426950408889634 + 0.5)
    rest = x - whole * 0.6931471805599453
    series = 1 / 24 + rest * (1 / 120 + rest * (1 / 720))
    return power_of_two(whole) * (1.0 + rest * (1.0 + rest * (0.5 + rest * (1 / 6 + rest * series))))


@inlined
def sigmoid(x: Any) -> Any:
    small = exp(if_positive(x, 0.0 - x, x))
    return if_positive(x, 1.0, small) / (1.0 + small)


@inlined
def gelu(x: Any) -> Any:
    """Return GELU and its slope. The normal tail is Abramowitz and Stegun's formula 26.2.17."""
    density = 0.3989422804014327 * exp(-0.5 * x * x)
    t = 1.0 / (1.0 + 0.2316419 * maximum(x, 0.0 - x))
    series = 0.319381530 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429)))
    tail = density * t * series
    below = if_positive(x, 1.0 - tail, tail)
    return x * below, below + x * density

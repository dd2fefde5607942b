"""The networks' activation functions, on vectors."""

from ocp_models.compiled import inlined
from ocp_models.compiled.vectors import Vector, fma, larger, smaller, splat


@inlined
def sigmoid(net: Vector) -> Vector:
    """2 / (1 + e⁻ˣ) − 1 = tanh(x / 2), to within 10⁻⁶: a minimax rational function on [−15, 15]."""
    x = smaller(larger(net, splat(-15.0)), splat(15.0))
    x2 = x * x
    x4 = x2 * x2
    above = fma(
        fma(splat(9.24778589e-8), x2, splat(9.33399608e-5)),
        x4,
        fma(splat(1.61978065e-2), x2, splat(0.499999816)),
    )
    below = fma(
        fma(splat(1.01344086e-9), x4, fma(splat(3.81028166e-6), x2, splat(1.49749485e-3))),
        x4,
        fma(splat(1.15728594e-1), x2, splat(1.0)),
    )
    return x * above / below


@inlined
def exponential(power: Vector) -> Vector:
    """eˣ for x ≤ 0, to within 2·10⁻⁶ of it or 10⁻⁹. It never falls below e⁻³², far from denormal."""
    x = larger(power, splat(-32.0)) * splat(1 / 64)
    series = fma(fma(fma(splat(1 / 720), x, splat(1 / 120)), x, splat(1 / 24)), x, splat(1 / 6))
    # eˣ − 1 keeps its precision through three doublings of x, where eˣ itself would lose it.
    less_one = fma(fma(series, x, splat(0.5)), x * x, x)
    for _ in range(3):
        less_one = fma(less_one, less_one, less_one + less_one)
    value = less_one + splat(1.0)
    for _ in range(3):
        value = value * value
    return value

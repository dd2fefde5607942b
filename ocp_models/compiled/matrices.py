"""A product of small float32 matrices that, unlike a BLAS, always adds in the same order."""

from ocp_models.arrays import Floats
from ocp_models.compiled import kernel
from ocp_models.compiled.vectors import LANES, fma, load, splat, store


@kernel(_nrt=False)
def add_product(total: Floats, left: Floats, right: Floats) -> None:
    """total += left @ right. `total` and `right` are contiguous, with rows of whole vectors."""
    rows, width = total.shape
    for i0 in range(0, rows, 4):
        # Past the edge, a tile repeats its last row or column, and writes the same numbers twice.
        i1, i2, i3 = min(i0 + 1, rows - 1), min(i0 + 2, rows - 1), min(i0 + 3, rows - 1)
        for a in range(0, width, 2 * LANES):
            b = min(a + LANES, width - LANES)
            a0, b0 = load(total, i0 * width + a), load(total, i0 * width + b)
            a1, b1 = load(total, i1 * width + a), load(total, i1 * width + b)
            a2, b2 = load(total, i2 * width + a), load(total, i2 * width + b)
            a3, b3 = load(total, i3 * width + a), load(total, i3 * width + b)
            for k in range(len(right)):
                at_a, at_b = load(right, k * width + a), load(right, k * width + b)
                x0, x1, x2, x3 = (
                    splat(left[i0, k]),
                    splat(left[i1, k]),
                    splat(left[i2, k]),
                    splat(left[i3, k]),
                )
                a0, b0 = fma(x0, at_a, a0), fma(x0, at_b, b0)
                a1, b1 = fma(x1, at_a, a1), fma(x1, at_b, b1)
                a2, b2 = fma(x2, at_a, a2), fma(x2, at_b, b2)
                a3, b3 = fma(x3, at_a, a3), fma(x3, at_b, b3)
            store(total, i0 * width + a, a0)
            store(total, i0 * width + b, b0)
            store(total, i1 * width + a, a1)
            store(total, i1 * width + b, b1)
            store(total, i2 * width + a, a2)
            store(total, i2 * width + b, b2)
            store(total, i3 * width + a, a3)
            store(total, i3 * width + b, b3)

"""What makes 8 bits enough for a transformer.

A few of its channels are far larger than the rest, which plain rounding cannot span. Rotating a
layer's inputs and weights alike leaves their product as it was, and spreads those channels over
their neighbours. Each token is then scaled alone, so none depends on the rest of a batch.
"""

import math

import numpy as np
from numpy.typing import NDArray

BLOCK = 64
"""A layer's inputs must be a multiple of this wide."""
LEVELS = 63
"""One side of a product gets 7 bits: AVX2 adds pairs of products in 16 bits, and would overflow."""
_SMALLEST_LAYER = 100_000


def is_worth_rounding(inputs: int, outputs: int) -> bool:
    return inputs * outputs >= _SMALLEST_LAYER and inputs % BLOCK == 0


def hadamard() -> NDArray[np.float32]:
    signs = [[(-1.0) ** (i & j).bit_count() for j in range(BLOCK)] for i in range(BLOCK)]
    return np.array(signs, np.float32) / math.sqrt(BLOCK)

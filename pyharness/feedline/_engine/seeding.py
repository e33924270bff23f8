"""Seeds a worker's global generators before each range of work."""

import random
import sys

import numpy as np


def seed_generators(seed: int) -> None:
    """Seeds Python, NumPy and any imported PyTorch, so that workers never repeat each other."""
    random.seed(seed)
    # The extra word keeps NumPy's stream apart from Python's: they share an algorithm.
    np.random.seed([seed & 0xFFFFFFFF, seed >> 32, 1])
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)

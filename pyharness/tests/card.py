"""What the tests that need a card share. They import only what a bare GPU machine has."""

import numpy as np
from pipelines import pipeline

from feedline import fn


def numbered(device_id=None):
    """Batch n is two rows, full of n."""
    source = fn.external_source(lambda step: np.full((2, 1024), step, np.float32))
    return pipeline(source.gpu(), device_id=device_id)

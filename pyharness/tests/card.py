"""What the tests that need a card share. They import only what a bare GPU machine has."""

import os

import numpy as np
import pytest

import feedline
from feedline import fn

#: Asking a framework instead would start CUDA, after which this process could not fork.
NEEDS_A_CARD = [
    pytest.mark.gpu,
    pytest.mark.skipif(os.environ.get("FEEDLINE_DEVICE") != "cuda", reason="ci/gpu runs it"),
]


def pipeline(output, device_id=None):
    pipe = feedline.Pipeline(2, 2, device_id)
    pipe.set_outputs(output)
    return pipe


def numbered(device_id=None):
    """Batch n is two rows, full of n."""
    source = fn.external_source(lambda step: np.full((2, 1024), step, np.float32))
    return pipeline(source.gpu(), device_id)

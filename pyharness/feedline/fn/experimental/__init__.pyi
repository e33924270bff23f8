# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from feedline.fn.experimental import decoders as decoders

from feedline import fn as _root
equalize = _root.equalize
peek_image_shape = _root.peek_image_shape

# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa
from feedline.ops.experimental import decoders as decoders

from feedline import ops as _root
Equalize = _root.Equalize
PeekImageShape = _root.PeekImageShape

# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa

from feedline import fn as _root
image = _root.decoders.image
image_crop = _root.decoders.image_crop
image_random_crop = _root.decoders.image_random_crop
image_slice = _root.decoders.image_slice

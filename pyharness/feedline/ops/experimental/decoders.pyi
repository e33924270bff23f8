# Written by `.venv/bin/python ci/operator_reference.py`.
# fmt: off
# ruff: noqa

from feedline import ops as _root
Image = _root.decoders.Image
ImageCrop = _root.decoders.ImageCrop
ImageRandomCrop = _root.decoders.ImageRandomCrop
ImageSlice = _root.decoders.ImageSlice

"""The parts of `feedline.evaluate`. Only `model` and `checkpoints` import PyTorch at once."""

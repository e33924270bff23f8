"""AutoAugment, RandAugment and TrivialAugment, and the means to make your own."""

from feedline.auto_aug import augmentations, auto_augment, core, rand_augment, trivial_augment

__all__ = ["augmentations", "auto_augment", "core", "rand_augment", "trivial_augment"]

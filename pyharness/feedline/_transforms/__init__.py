"""`feedline.compile`: turns torchvision's and timm's transforms into the engine's recipes."""

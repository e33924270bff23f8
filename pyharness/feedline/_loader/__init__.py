"""The parts of `feedline.DataLoader`. They need PyTorch, so they are imported on first use."""

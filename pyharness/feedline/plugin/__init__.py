"""Iterators that deliver a framework's tensors. Import the one you need."""

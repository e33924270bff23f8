"""Drives a user's own loader and records what it gives. The checker judges the histories."""

"""What DALI calls experimental."""

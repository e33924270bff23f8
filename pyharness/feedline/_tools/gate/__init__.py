"""`feedline bench gate`: measures what a sample costs, and compares that with a baseline."""

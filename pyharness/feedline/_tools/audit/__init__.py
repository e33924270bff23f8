"""Records what a user's own loader gives, in an audit or in a real job. The checker judges it."""

"""Works out what a pipeline's outputs mean, and draws them."""

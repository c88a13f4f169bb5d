"""Training data, the training loop, each method's losses, and evaluation."""

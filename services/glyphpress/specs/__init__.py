"""Each model's inputs and outputs, for training and serving alike."""

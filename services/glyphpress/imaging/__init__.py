"""Reading people's pictures."""

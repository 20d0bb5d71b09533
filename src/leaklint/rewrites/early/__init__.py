"""Names the training rows at a place where the program has not split them off."""

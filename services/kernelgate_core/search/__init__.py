"""Optimizers that look for the best point of the unit cube, and the loop that drives them."""

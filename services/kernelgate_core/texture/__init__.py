"""Labelling each pixel by the texture around it."""

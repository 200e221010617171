"""Regions and their descriptors, from an image or a stream of frames."""

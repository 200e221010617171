"""A label mask for an image."""

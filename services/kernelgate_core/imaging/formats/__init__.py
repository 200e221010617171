"""A reader for each family of image files: `read(data, indices)` yields its upright pages."""

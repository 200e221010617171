"""Classifying the rows of a table."""

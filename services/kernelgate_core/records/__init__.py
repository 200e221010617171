"""Turning the cells of a table into numbers, for the `toll` and `table` tasks."""

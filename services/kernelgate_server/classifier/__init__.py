"""Scores for rows of descriptors."""

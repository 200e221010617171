"""Detecting, classifying, tracking and counting road users."""

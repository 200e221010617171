"""Durable jobs that train or evaluate a model."""

"""Numerics on arrays: everything that trains or applies a model, with no network in sight."""

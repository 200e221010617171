"""Fitting, tuning and calibrating support-vector machines."""

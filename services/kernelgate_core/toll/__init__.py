"""Screening records for those that are unlike the past ones."""

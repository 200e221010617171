"""Screening records for those that are unlike the past ones.

A lane sends one record at a time, so numpy's cost for each call matters more than the arithmetic. Scoring therefore
uses `dot`, `take` and constants of shape (1, n), which cost less than `@`, indexing by arrays and broadcasting.
"""

"""Scores, verdicts and reasons for records."""

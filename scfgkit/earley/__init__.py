"""Exact prediction and parsing."""

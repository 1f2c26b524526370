"""Ideal readers who forget."""

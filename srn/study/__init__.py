"""Whole experiments: reading a study file, running it in parallel, and reporting on it."""

"""A model's distance from the exact predictions, and the constraints to blame for it."""

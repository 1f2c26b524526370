"""A model's predictions against the exact ones, and figures for the stimuli of an experiment."""

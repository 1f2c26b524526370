"""The sentences of an experiment, with their items, conditions and regions, and figures for each of their words."""

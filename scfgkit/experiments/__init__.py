"""What an experiment needs of a grammar: minimal pairs, splits, negative examples, tuning and fitting."""

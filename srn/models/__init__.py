"""What a learner is, how one is found, and model files."""

"""Data sets: parts that share no sentence, sets held out by conditions, and negative examples."""

"""Words and sentences: the vocabulary, and files of sentences and of predictions."""

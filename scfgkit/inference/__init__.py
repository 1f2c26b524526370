"""Exact answers about one plain SCFG: its engine, the reading of a corpus, analyses of sentences, and statistics."""

"""Exact analyses of sentences: ranked parses, derivation entropy, masked words and the expected uses of rules."""

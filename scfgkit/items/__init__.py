"""Test items: distinct samples, and the sentences of a language in order."""

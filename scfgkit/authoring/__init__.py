"""Answers about a grammar while it is being written: in an editor, a notebook or the playground."""

"""Answers about a grammar while it is being written: `analyse`, the language server and the Pygments lexer."""

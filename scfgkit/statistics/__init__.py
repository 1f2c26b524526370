"""The figures that describe a language."""

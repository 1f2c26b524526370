"""The .grammar language: syntax, tables, names and expressions."""

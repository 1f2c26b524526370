"""Other tools' grammars, read and written."""

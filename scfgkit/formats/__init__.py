"""Files that are read and written: grammars of other tools, corpora and predictions."""

"""`scfg play`: a local page for writing a grammar, with live answers."""

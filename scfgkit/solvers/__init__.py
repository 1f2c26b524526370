"""Equations over a plain SCFG: the partition function, termination, empty rules, chains and lengths."""

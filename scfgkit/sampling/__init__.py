"""Drawing sentences and derivations from a plain SCFG."""

"""From a checked source to a plain SCFG."""

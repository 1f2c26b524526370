"""The plain SCFG, and what can be done to it without knowing its source."""

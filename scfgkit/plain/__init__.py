"""The plain SCFG, the equations that are solved over it, and the conditions that give another."""

"""Conditions on sentences, each of which gives another plain SCFG."""

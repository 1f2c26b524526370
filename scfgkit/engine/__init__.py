"""One plain SCFG with its sampler and parsers, and the reading of a corpus by them."""

"""Maximum-likelihood params and weights for a grammar, from a corpus."""

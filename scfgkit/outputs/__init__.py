"""What a derivation tells besides its sentence: the arguments of its nonterminals, and its outputs."""

"""Grammars with a `lazy` statement, whose nonterminals are expanded when a sampler or the chart reaches them."""

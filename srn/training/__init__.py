"""Teaching a learner: by epochs on a corpus, or by steps on fresh samples, and one language after another."""

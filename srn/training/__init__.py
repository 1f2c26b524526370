"""Teaching a learner: by epochs on a corpus, or by steps on fresh samples, and one language after another."""

# Far from any seed that is likely to have drawn the training corpus.
TEST_SEED = 1_000_003

"""The measures that a study records, and how a report names them."""

MEASURES = {
    "divergence": "divergence (nats a token)",
    "cosine": "cosine",
    "city_block": "city-block distance",
    "squared_error": "squared error",
    "illegal": "probability on illegal words",
    "perplexity": "perplexity",
    "grammar_perplexity": "the grammar's perplexity",
    "category_divergence": "divergence over categories",
    "category_cosine": "cosine over categories",
}

FLOOR = 1e-6

# Only for a test set with `empirical`. The first four set the learner against the counted frequencies, and the
# rest set those frequencies against the grammar.
EMPIRICAL_MEASURES = {
    "empirical_cosine": "cosine with counted frequencies",
    "empirical_category_cosine": "cosine with counted frequencies, over categories",
    "empirical_city_block": "city-block distance from counted frequencies",
    "empirical_squared_error": "squared error from counted frequencies",
    "baseline_divergence": "the empirical model's divergence",
    "baseline_floored_divergence": f"the empirical model's divergence, zeros raised to {FLOOR:g}",
    "baseline_cosine": "the empirical model's cosine",
    "baseline_city_block": "the empirical model's city-block distance",
}

# Only for a test set with `swap`, and a learner that has hidden states.
SWAP_MEASURES = {
    "separation": "distance between the states of twins",
    "swap_accuracy": "a probe's accuracy on the swapped word",
}

# For each token of a study's stimuli.
STIMULUS_MEASURES = {
    "surprisal": "surprisal (bits)",
    "entropy": "entropy (bits)",
    "exact_surprisal": "the grammar's surprisal (bits)",
    "divergence": "divergence (nats)",
    "illegal": "probability on illegal words",
    "outside_vocabulary": "probability on words that the grammar lacks",
    "gpe": "prediction error, by probabilities",
    "gpe_frequency": "prediction error, by frequencies",
}

LABELS = MEASURES | EMPIRICAL_MEASURES | SWAP_MEASURES

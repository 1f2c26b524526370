"""Testing a learner on items."""

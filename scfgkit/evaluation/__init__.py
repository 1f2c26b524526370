"""What is built on a Grammar: scores, blame, minimal pairs and tuning."""

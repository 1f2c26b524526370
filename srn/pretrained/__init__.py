"""Language models from Hugging Face, read a word at a time."""

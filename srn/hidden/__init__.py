"""What a network holds after each word: labelled states, pictures of them, and linear probes."""

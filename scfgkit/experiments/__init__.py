"""What compiles a source again and again: minimal pairs and tuning."""

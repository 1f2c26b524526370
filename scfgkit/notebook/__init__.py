"""The cell magic `%%grammar`."""

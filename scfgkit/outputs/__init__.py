"""What is drawn or listed from a grammar beyond a plain sample: outputs, distinct items and designs."""

"""What any program needs: errors, limits, files, text, progress and compiled kernels."""

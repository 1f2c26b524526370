"""`Grammar`, how one is loaded, and the `Build` behind it."""

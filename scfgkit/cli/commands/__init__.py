"""A file for each command of `scfg`. It reads options, calls the library and prints."""

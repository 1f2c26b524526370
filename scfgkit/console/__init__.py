"""What the commands of `scfg` and `srn` share: options, output and clean exits."""

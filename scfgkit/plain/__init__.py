"""The plain SCFG: its arrays, how it is put together, its binary form and its trees."""

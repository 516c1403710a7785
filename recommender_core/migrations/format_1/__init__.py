"""Format 1 of study.toml, which release 0.1.0 wrote."""

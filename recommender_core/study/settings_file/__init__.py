"""Each format of study.toml, read into the same plan."""

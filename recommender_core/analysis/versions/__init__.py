"""A study that was edited while people took part: who met which version, and what differed."""

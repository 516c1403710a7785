"""Read format 1 of study.toml, which release 0.1.0 wrote.

In that format, `kind` chooses one of the two papers' designs, and there are no steps.

- `settings.py` defines the format.
- `translating.py` expresses such a study in today's format, each time that it is loaded.
- `rewriting.py` writes that translation to disk, for `recstudy upgrade`.
"""

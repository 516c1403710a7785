"""Read and write files. Nothing here knows what a study's steps or models are.

- `tables/` reads and writes CSV and Excel, `catalogue` reads a study's items, and
  `training_data/` reads the data that models learn from. `model_file` stores a model,
  and `arrays` names the kinds of array in which data and models are held.
- `toml_file` reads TOML into the classes built on `settings`, and `validation` explains faults.
- `reports/` writes a report with its tables and figures, and `results` puts it into its folder.
- `project`, `layout` and `archive` know the oTree project's own files, and `extras` says how to
  install an optional library.
"""

"""Reading and writing files: tables, catalogues, TOML, models, reports and results folders."""

"""Write the report of `recstudy analyse`.

`writing.py` lists the sections in order, and each section has a module here. A section is a
function that takes a `Document` and a `Sample`.

All that is said of one hypothesis starts from a `Finding`, in `finding.py`:

- `first_screen.py` tells the result, with `sentences.py` and `estimates_figure.py`.
- `hypotheses.py` gives the details, with `verdicts.py`, `hypothesis_tables.py`,
  `hypothesis_figure.py` and `skipped.py`.

The sections share these modules:

- `document.py` writes tables, figures and text, and `layout.py` prepares a table for readers.
- `cells.py` splits a table by the study's conditions.
- `apa.py` turns statistics into words, and `plots.py` draws people's values.
- `analysis_in_words.py` and `exclusions_in_words.py` serve `methods.py` and the preregistration.
- `columns.toml` explains every column. A new column needs a line there.
"""

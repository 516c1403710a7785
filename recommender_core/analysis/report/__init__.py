"""Write the report of `recstudy analyse`.

`writing.py` lists the sections in order, and each section has a module here. A section is a
function that takes a `Document` and a `Sample`. The sections share these modules:

- `document.py` writes tables, figures and text, and `layout.py` prepares a table for readers.
- `cells.py` splits a table by the study's conditions.
- `apa.py` and `wording.py` turn statistics and names into words, and `plots.py` draws means.
- `analysis_in_words.py` and `exclusions_in_words.py` serve `methods.py` and the preregistration.
- `columns.toml` explains every column. A new column needs a line there.
"""

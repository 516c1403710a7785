"""Turn an export into an anonymous folder for OSF or Zenodo. This is `recstudy share`.

`package.py` runs these steps; start there, with `write_package`.

1. `withholding.py` takes out the people and questions that the researcher names.
2. `rarity.py` takes out rare answers that could identify someone, and warns of those that stay.
3. `anonymous.py` writes the export with new codes and made-up times. `secrets.py` finds the IDs
   and codes that no text may hold.
4. The analysis runs on that anonymous export, and `r_script.py` adds a script that repeats its
   tests in R, from the files in `r/`.
5. `materials.py` copies the study's own files, and `documentation.py` describes the folder.
"""

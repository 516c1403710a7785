"""Read and write tables in CSV, TSV and Excel, as people really save them.

Start at `reading.read_table`. It has `cells` split the file (with `quoting` for stray quotation
marks) and `header` find the row of column names. `long_table` does the same for millions of rows,
and `writing` writes tables.
"""

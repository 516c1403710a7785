"""Reading and writing tables: CSV, TSV and Excel, as people really save them."""

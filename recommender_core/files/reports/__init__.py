"""Write what a command found: an HTML report, with tables and figures beside it.

Start at `writer.writing_results`. `report`, `figures`, `latex` and `markdown` each make one
format. `summary` is a report's first screen, and `progress` shows how far a long command is.
"""

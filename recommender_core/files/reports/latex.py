"""Typeset a table for LaTeX. The document needs the packages booktabs and graphicx."""

from collections.abc import Mapping, Sequence

import pandas as pd

from recommender_core.files.reports.report import numeric_columns, typeset_rows

_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": "$<$",
    ">": "$>$",
    "×": r"$\times$",
    "−": "$-$",
    "–": "--",
    "α": r"$\alpha$",
    "ω": r"$\omega$",
    "η": r"$\eta$",
    "χ": r"$\chi$",
    "²": "$^2$",
    # After a line's end, these would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_TRANSLATION = str.maketrans(_ESCAPES)


def escaped(text: str) -> str:
    """Return a text on one line, such that LaTeX prints it as it is."""
    return " ".join(text.split()).translate(_TRANSLATION)


def latex_table(
    frame: pd.DataFrame,
    caption: str,
    label: str,
    decimals: Mapping[str, int] | None = None,
    headers: Sequence[str] = (),
) -> str:
    """Return a table with the cells that the report shows, shrunk if it is wider than the page."""
    alignment = "".join("r" if is_numeric else "l" for is_numeric in numeric_columns(frame))
    rows = [" & ".join(map(escaped, row)) + r" \\" for row in typeset_rows(frame, decimals)]
    lines = [
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{escaped(caption)}}}",
        rf"\label{{tab:{label}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        " & ".join(map(escaped, headers or frame)) + r" \\",
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"

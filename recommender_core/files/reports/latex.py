"""A table for LaTeX. It needs the packages booktabs and graphicx."""

from collections.abc import Mapping, Sequence

import pandas as pd

from recommender_core.files.reports.report import typeset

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


def escaped(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_ESCAPES))


def latex_table(
    frame: pd.DataFrame,
    caption: str,
    label: str,
    decimals: Mapping[str, int] | None = None,
    headers: Sequence[str] = (),
) -> str:
    """With the cells that the report shows, shrunk if it is wider than the page."""
    numeric = [pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes]
    places = decimals or {}

    def cell(value: object, column: str) -> str:
        return escaped(typeset(value, column, places.get(column, 3)))

    rows = [" & ".join(map(cell, row, frame)) + r" \\" for row in frame.itertuples(index=False)]
    lines = [
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{escaped(caption)}}}",
        rf"\label{{tab:{label}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join('r' if number else 'l' for number in numeric)}}}",
        r"\toprule",
        " & ".join(map(escaped, headers or frame)) + r" \\",
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"

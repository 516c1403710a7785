"""Write reproduce.R, which tests the hypotheses again from tidy tables, with nothing but R.

The script begins with the hypotheses as R lists. The files of the folder `r` follow, joined so that
a reader needs only one.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from recommender_core.analysis.statistics.hypotheses.observations import Observations
from recommender_core.analysis.statistics.hypotheses.testing import with_column_names
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.files.tables.writing import write_table

SCRIPT = "reproduce.R"
_SIMULATED = "# These data are SIMULATED: no person gave them.\n"
_PARTS = ("variances", "rows", "models", "estimates", "omnibus", "conclusions", "run")


def write_r_script(
    folder: Path,
    tested: Sequence[tuple[Hypothesis, Observations]],
    untestable: Sequence[str],
    simulated: bool,
) -> dict[str, str]:
    """Write the script, and a table of values for each tested hypothesis.

    `untestable` names the others, which still count in Holm's correction. The result says what
    each table holds, by its path.
    """
    tables = {}
    declared = []
    for hypothesis, observations in tested:
        path = f"tables/values_{hypothesis.name}.csv"
        rows = observations.rows.infer_objects()
        rows = rows.assign(participant=rows.get("participant", rows["person"]))
        rows = rows.drop(columns="person")
        if simulated:
            rows = rows.assign(simulated=1)
        write_table(folder / path, list(rows), rows.astype(object).itertuples(index=False))
        tables[path] = f"One row per value that was asked for the hypothesis {hypothesis.name}"
        declared.append(_declare_in_r(hypothesis, observations, path, rows))
    listed = ",\n".join(f"  {declaration}" for declaration in declared)
    header = f"# Run in this folder: Rscript {SCRIPT}\n"
    if simulated:
        header += _SIMULATED
    parts = [
        header,
        f"hypotheses <- list(\n{listed}\n)\nuntestable <- {_r_literal(list(untestable))}\n",
        *((Path(__file__).with_name("r") / f"{part}.R").read_text("utf-8") for part in _PARTS),
    ]
    (folder / SCRIPT).write_text("\n".join(parts), "utf-8")
    return tables


def _declare_in_r(
    hypothesis: Hypothesis, found: Observations, path: str, rows: pd.DataFrame
) -> str:
    """Return an R list with all that the script needs to test a hypothesis on the file `path`."""
    texts = [name for name in rows if not pd.api.types.is_numeric_dtype(rows[name])]
    hypothesis = with_column_names(hypothesis, found)
    settings = hypothesis.model_dump(exclude={"log_times"}) | {
        # A covariate that is a factor already has a mean for each of its levels.
        "covariates": [name for name in hypothesis.covariates if name not in found.factors],
        "type": found.type,
        "factors": found.factors,
        "options": found.options,
        "times": found.times if hypothesis.log_times else {},
        "mirrored": found.mirrored,
        "is_trend": found.is_trend,
        "file": path,
        "texts": list(dict.fromkeys(["participant", *found.factors, *texts])),
    }
    entries = (f"{key} = {_r_literal(value)}" for key, value in settings.items())
    return "list(\n    " + ",\n    ".join(entries) + "\n  )"


def _r_literal(value: Any) -> str:
    """Return a value as R code. R reads JSON's strings and numbers, so a name stays text."""
    if isinstance(value, Mapping):
        entries = [f"{_r_literal(key)} = {_r_literal(inner)}" for key, inner in value.items()]
        return f"list({', '.join(entries)})"
    if isinstance(value, list | tuple):
        return f"c({', '.join(map(_r_literal, value))})"
    if isinstance(value, bool):
        return str(value).upper()
    return "NULL" if value is None else json.dumps(value)

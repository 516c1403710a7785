"""Write reproduce.R, which tests the hypotheses again from tidy tables, with nothing but R.

The script has three parts: the hypotheses as R lists, the functions of `tests.R`, and `_MAIN`.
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
_MAIN = """
set.seed(1)
FIGURES <- c("estimate", "se", "ci_low", "ci_high", "p")
results <- do.call(rbind, lapply(hypotheses, function(h) {
  rows <- read.csv(h$file, check.names = FALSE, na.strings = "", fileEncoding = "UTF-8-BOM",
                   colClasses = setNames(rep("character", length(h$texts)), h$texts))
  result <- test_hypothesis(h, with_logged_times(h, rows))
  raw <- if (length(h$times)) test_hypothesis(h, rows) else result * NA
  raw <- setNames(raw[FIGURES], paste0("raw_", FIGURES))
  data.frame(name = h$name, t(result), t(raw))
}))
# A hypothesis that these data cannot test still counts in Holm's correction.
results$p_holm <- p.adjust(c(results$p, rep(1, length(untestable))), "holm")[seq_along(results$p)]
write.csv(results, "hypotheses_from_r.csv", row.names = FALSE)
print(results, digits = 4)

# The figures must be the report's. A bootstrap's draws differ, so only its estimate is compared.
reported <- read.csv("tables/hypotheses.csv", fileEncoding = "UTF-8-BOM", na.strings = "",
                     colClasses = c(name = "character"))
reported <- reported[match(results$name, reported$name), ]
drawn <- sapply(hypotheses, function(h) length(h$through) > 0)
for (column in c("n", FIGURES, paste0("raw_", FIGURES), if (!any(drawn)) "p_holm")) {
  compared <- !is.na(reported[[column]]) & (!drawn | column %in% c("n", "estimate", "raw_estimate"))
  ours <- results[compared, column]
  if (any(abs(ours - reported[compared, column]) > 1e-5 * pmax(1, abs(ours)))) {
    stop("The column ", column, " differs from tables/hypotheses.csv.")
  }
}
cat("These are the figures of tables/hypotheses.csv.\\n")
"""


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
        Path(__file__).with_name("tests.R").read_text("utf-8"),
    ]
    (folder / SCRIPT).write_text("\n".join(parts) + _MAIN, "utf-8")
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

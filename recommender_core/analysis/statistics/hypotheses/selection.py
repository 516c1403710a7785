"""Which of an outcome's rows a hypothesis is tested on."""

from dataclasses import replace

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics.hypotheses.observations import Observations
from recommender_core.analysis.statistics.hypotheses.pairing import (
    in_complete_pairs,
    picks_in_complete_pairs,
    weights_of,
)
from recommender_core.analysis.statistics.hypotheses.result import NotEstimableError
from recommender_core.analysis.statistics.hypotheses.sample import CodedRows, index_in, is_present
from recommender_core.experiment.plan.hypotheses import Hypothesis

_NOBODY = "Nobody at the compared levels has all the values needed."


def select(hypothesis: Hypothesis, observations: Observations) -> tuple[CodedRows, list[str]]:
    """The complete rows of the compared levels, and caveats on what was left out."""
    asked, relevant = _asked(hypothesis, observations)
    complete = _complete(asked, hypothesis, observations)
    if observations.type == "pick":
        keep = picks_in_complete_pairs(asked, complete)
        sample = asked.where(keep)
    else:
        keep = in_complete_pairs(asked, complete)
        sample = replace(asked.where(keep), weights=weights_of(asked, keep))
    if not keep.any():
        raise NotEstimableError("Nobody has a complete pair: a value at each compared level.")

    caveats = []
    if missing := relevant - complete.sum():
        caveats.append(f"Left out for a missing answer or level: {missing} of {relevant} values.")
    if unpaired := (complete & ~keep).sum():
        caveats.append(
            f"Only complete pairs count. That leaves out {unpaired} value(s) whose counterpart at "
            f"the other level is missing, and {asked.people_in(complete) - sample.people} "
            "participant(s)."
        )
    if (sample.weights != 1).any():
        caveats.append(
            "Where a person lacks some of their values in a cell, their other values there are "
            "weighted up, so that people who skip count as much as those who do not."
        )
    for name in sample.covariate_names:
        if sample.rows[name].nunique() == 1:
            caveats.append(f"`{name}` is the same for everybody, so it adjusts nothing.")
    return sample, caveats


def _asked(hypothesis: Hypothesis, observations: Observations) -> tuple[CodedRows, int]:
    """The rows that lie in a cell of the model, and how many lie at the compared levels."""
    for name, pair in hypothesis.compare.items():
        for level in pair:
            if level not in observations.factors.get(name, ()):
                raise NotEstimableError(f"The outcome was not measured at {name} = {level}.")
    # A covariate that is a factor already has a mean for each of its levels.
    covariates = [name for name in hypothesis.covariates if name not in observations.factors]
    needed = ["value", *covariates, *filter(None, [hypothesis.through])]
    rows = observations.rows
    if rows.empty:
        raise NotEstimableError("Nobody has a value of the outcome.")
    of_picks = ["choice_set", "position"] if observations.type == "pick" else []
    for name in ("person", *needed, *observations.factors, *of_picks):
        if name not in rows:
            raise NotEstimableError(f"`{name}` was not recorded with the outcome.")

    levels = dict(observations.factors)
    if observations.type != "pick":  # A pick depends on all the options that were shown.
        levels.update(hypothesis.compare)
    codes = {name: index_in(rows[name], levels[name]) for name in levels}
    relevant = np.ones(len(rows), bool)
    in_a_cell = np.ones(len(rows), bool)
    for name, code in codes.items():
        if name in hypothesis.compare:
            relevant &= code >= 0
        in_a_cell &= code >= 0
    if not in_a_cell.any():
        raise NotEstimableError(_NOBODY)
    everything = CodedRows(rows, levels, codes, hypothesis.compare, covariates, np.ones(len(rows)))
    return everything.where(in_a_cell), int(relevant.sum())


def _complete(asked: CodedRows, hypothesis: Hypothesis, observations: Observations) -> np.ndarray:
    """Which rows have the outcome, the covariates and the mediator."""
    rows = asked.rows
    complete = np.ones(len(rows), bool)
    for name in filter(None, ["value", *asked.covariate_names, hypothesis.through]):
        complete &= is_present(rows[name])
    if observations.type == "choice":
        complete &= index_in(rows["value"], observations.options) >= 0
    else:
        _check_values(observations.type, rows["value"][complete])
    if not complete.any():
        raise NotEstimableError(_NOBODY)
    if observations.type == "pick":
        picked = complete & rows["value"].isin([1]).to_numpy()
        complete &= np.bincount(asked.choice_set, picked)[asked.choice_set] == 1
        if not complete.any():
            raise NotEstimableError("Nobody picked one option from a set.")
    return complete


def _check_values(type: str, column: pd.Series) -> None:
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    valid = np.isfinite(values) if type == "number" else (values == 0) | (values == 1)
    if not valid.all():
        expected = "a number" if type == "number" else "1 or 0"
        raise NotEstimableError(f"The outcome must be {expected}, not `{column[~valid].iloc[0]}`.")

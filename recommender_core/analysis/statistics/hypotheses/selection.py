"""Choose the rows of an outcome that a hypothesis is tested on.

Who skips a question is rarely a matter of chance. If those who rate low skip it at one level, the
mean of the remaining answers there is too high. So a comparison within people uses complete pairs,
and whoever skipped some of a list's items keeps their weight. Likewise, a trend over rounds uses
only those who have values in two rounds or more.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.cr2 import combined_codes
from recommender_core.analysis.statistics.hypotheses.coded_rows import (
    CodedRows,
    indices_among,
    is_present,
    varies_within,
)
from recommender_core.analysis.statistics.hypotheses.observations import Observations
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.prose import counted

_NOBODY = "Nobody at the compared levels has all the values needed."


def select_rows(hypothesis: Hypothesis, observations: Observations) -> tuple[CodedRows, list[str]]:
    """Return the complete rows of the compared levels, and caveats on what was left out."""
    asked, at_compared_levels = _rows_asked_for(hypothesis, observations)
    complete = _is_complete(asked, hypothesis, observations)
    missing = at_compared_levels - complete.sum()
    in_one_round = np.zeros_like(complete)
    if observations.is_trend:
        in_one_round = _is_in_only_round(asked, complete, str(hypothesis.slope))
        complete &= ~in_one_round
        if not complete.any():
            raise NotEstimable("Nobody has values in two rounds or more.")
    if observations.type == "pick":
        keep = _is_pick_in_complete_pair(asked, complete)
        sample = asked.where(keep)
    else:
        keep = _is_in_complete_pair(asked, complete)
        sample = asked
        if not keep.all():
            sample = replace(asked.where(keep), weights=_weights_for_skipped(asked, keep))
    if not keep.any():
        raise NotEstimable("Nobody has a complete pair: a value at each compared level.")

    caveats = []
    if missing:
        caveats.append(
            f"Left out for a missing answer or level: {missing} of {at_compared_levels} values."
        )
    if in_one_round.any():
        caveats.append(
            "A trend needs values in two rounds. That leaves out "
            f"{counted(in_one_round.sum(), 'value')} of people who have them in only one."
        )
    unpaired = (complete & ~keep).sum()
    if unpaired:
        caveats.append(
            f"Only complete pairs count. That leaves out {counted(unpaired, 'value')} whose "
            "counterpart at the other level is missing, and "
            f"{counted(asked.people_in(complete) - sample.people, 'participant')}."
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


def _rows_asked_for(hypothesis: Hypothesis, observations: Observations) -> tuple[CodedRows, int]:
    """Return the rows that lie in a cell of the model, and count those at the compared levels."""
    for name, pair in hypothesis.compare.items():
        for level in pair:
            if level not in observations.factors.get(name, ()):
                raise NotEstimable(f"The outcome was not measured at {name} = {level}.")
    # A covariate that is a factor already has a mean for each of its levels.
    covariates = [name for name in hypothesis.covariates if name not in observations.factors]
    rows = observations.rows
    if rows.empty:
        raise NotEstimable("Nobody has a value of the outcome.")
    needed = ["person", *_value_columns(hypothesis, covariates), *observations.factors]
    if observations.type == "pick":
        needed += ["choice_set", "position"]
    for name in needed:
        if name not in rows:
            raise NotEstimable(f"`{name}` was not recorded with the outcome.")

    levels = dict(observations.factors)
    if observations.type != "pick":  # A pick depends on all the options that were shown.
        levels.update(hypothesis.compare)
    codes = {name: indices_among(rows[name], levels[name]) for name in levels}
    compared = np.ones(len(rows), bool)
    in_a_cell = np.ones(len(rows), bool)
    for name, code in codes.items():
        if name in hypothesis.compare:
            compared &= code >= 0
        in_a_cell &= code >= 0
    if not in_a_cell.any():
        raise NotEstimable(_NOBODY)
    everything = CodedRows(rows, levels, codes, hypothesis.compare, covariates, np.ones(len(rows)))
    return everything.where(in_a_cell), int(compared.sum())


def _value_columns(hypothesis: Hypothesis, covariates: Sequence[str]) -> list[str]:
    """Return the columns of the outcome, the covariates, and any mediator or number of a slope."""
    return ["value", *covariates, *filter(None, (hypothesis.through, hypothesis.slope))]


def _is_complete(
    asked: CodedRows, hypothesis: Hypothesis, observations: Observations
) -> np.ndarray:
    """Mark the rows that have the outcome and all of its predictors."""
    rows = asked.rows
    values = rows["value"]
    complete = np.ones(len(rows), bool)
    for name in _value_columns(hypothesis, asked.covariate_names):
        complete &= is_present(rows[name])
    if observations.type == "choice":
        complete &= indices_among(values, observations.options) >= 0
    else:
        _check_values(observations.type, values.to_numpy()[complete])
    if not complete.any():
        raise NotEstimable(_NOBODY)
    if observations.type == "pick":
        picked = complete & values.isin([1]).to_numpy()
        complete &= np.bincount(asked.choice_set, picked)[asked.choice_set] == 1
        if not complete.any():
            raise NotEstimable("Nobody picked one option from a set.")
    return complete


def _check_values(outcome_type: str, written: np.ndarray) -> None:
    """Check that the outcome's values are numbers, and 1 or 0 unless its type is "number"."""
    values = pd.to_numeric(written, errors="coerce").astype(float)
    if outcome_type == "number":
        expected, valid = "a number", np.isfinite(values)
    else:
        expected, valid = "1 or 0", (values == 0) | (values == 1)
    if not valid.all():
        raise NotEstimable(f"The outcome must be {expected}, not `{written[~valid][0]}`.")


def _is_in_only_round(asked: CodedRows, complete: np.ndarray, column: str) -> np.ndarray:
    """Mark the complete rows of people whose values in that cell are all of one round."""
    rounds = asked.rows[column].where(complete)
    return complete & (rounds.groupby(asked.person_in_cell).transform("nunique") < 2).to_numpy()


def _is_in_complete_pair(asked: CodedRows, complete: np.ndarray) -> np.ndarray:
    """Mark the complete rows whose counterparts at the other compared levels are there too.

    `asked` has a row for every value that was asked for, whether it was given or not.
    """
    paired = [name for name in asked.within if name in asked.compare]
    if not paired:
        return complete
    pair = _pair_of(asked, asked.within)
    keep = complete.copy()
    if asked.item is not None:  # An item that was shown at both levels is a pair of its own.
        keep &= ~_any_in_group(combined_codes(pair, asked.item), ~complete)
    in_empty_cell = ~_any_in_group(asked.person_in_cell, keep)
    keep &= ~_any_in_group(pair, in_empty_cell)
    level = asked.cell_of(paired)
    # Of three or more levels a person may meet only some, as when two of five lists are drawn.
    levels_met = sum(
        _any_in_group(asked.person, keep & (level == each)) for each in np.unique(level)
    )
    keep &= levels_met >= 2 ** len(paired)
    return keep


def _is_pick_in_complete_pair(asked: CodedRows, complete: np.ndarray) -> np.ndarray:
    """Mark the complete picks whose counterparts at the other compared levels are there too.

    Only factors that vary between sets can lack one, because a set's options are shown together.
    """
    by_set = [
        name for name in asked.within if not varies_within(asked.codes[name], asked.choice_set)
    ]
    paired = [name for name in by_set if name in asked.compare]
    if not paired:
        return complete
    missing = ~complete
    for name in paired:
        missing &= asked.rows[name].isin(asked.compare[name]).to_numpy()
    return complete & ~_any_in_group(_pair_of(asked, by_set), missing)


def _weights_for_skipped(asked: CodedRows, keep: np.ndarray) -> np.ndarray:
    """Return weights for the kept rows, so that they stand for what a person lacks in that cell."""
    place = asked.person_in_cell
    return np.bincount(place)[place[keep]] / np.bincount(place[keep])[place[keep]]


def _pair_of(asked: CodedRows, within: list[str]) -> np.ndarray:
    """Return the code of each row's pair.

    A pair is one person's rows at one level of each `within` factor that is not compared.
    """
    others = [name for name in within if name not in asked.compare]
    return combined_codes(asked.person, asked.cell_of(others))


def _any_in_group(group: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """Tell for each row whether any row of its group is marked."""
    return np.bincount(group, marked)[group] > 0

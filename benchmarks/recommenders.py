"""Time the recommenders beside a bare oTree page, and check what the placebo does to lists.

An argument, `speed`, `redraw` or `placebo`, runs that part alone.
"""

import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.capacity import Site
from benchmarks.measuring import cpu_seconds, read_data_set, verdict
from recommender_core.files.training_data.choices import Choices
from recommender_core.models.choice.informative import informative_sets
from recommender_core.models.choice.settings import TrainingSettings
from recommender_core.models.fitting.from_choices import train_choice_model
from recommender_core.models.recommenders.catalogue_columns import default_pool
from recommender_core.models.recommenders.manipulation_check import (
    figures_by_arm,
    lists_for,
    pairs_of_arms,
)
from recommender_core.models.recommenders.participant import Profile
from recommender_core.models.recommenders.shared_inputs import SharedInputs
from recommender_core.models.recommenders.study_recommenders import Recommenders
from tests.support.arms import made_up_people, made_up_resources, specs_of
from tests.support.postgres import Postgres

COUNT, SETS, SPLITS = 5, 10, 10
FIVE_ARMS = specs_of(
    base={"type": "logit"},
    debiased={"type": "logit", "debias": {}},
    placebo={"type": "placebo", "of": "debiased"},
    diverse={"type": "logit", "rerank": {"type": "diversity"}},
    calibrated={"type": "logit", "rerank": {"type": "calibration"}},
)
PLACEBO_ARMS = specs_of(
    base={"type": "logit"},
    half={"type": "logit", "debias": {"strength": 0.5}},
    debiased={"type": "logit", "debias": {}},
    placebo={"type": "placebo", "of": "debiased"},
)


def speed() -> list[bool]:
    """Check the time of five arms and of one informative set against that of a bare page."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        inputs = made_up_resources(folder, items=2000, dimensions=32)
        recommenders = Recommenders(FIVE_ARMS, inputs)
        people = made_up_people(inputs, 100)
        bare = Site(stack, stack.enter_context(Postgres()), "bare", 1000)
        bare.cpu_per_person(3)

        def score() -> None:
            inputs.recent_solutions.clear()
            for seed, profile in enumerate(people):
                person = recommenders.for_person(profile, seed)
                for name in recommenders.names:
                    person.ranking(name, COUNT)

        def select() -> None:
            model = inputs.choice_model
            rng = np.random.default_rng(0)
            for profile in people:
                shown, chosen = zip(*profile.choices[: SETS - 1], strict=True)
                informative_sets(model, shown, chosen, inputs.pool, inputs.pool, 1, 4, rng)

        arm_times = []
        set_times = []
        page_times = []
        for _ in range(7):
            arm_times.append(1000 * cpu_seconds(score) / len(people))
            set_times.append(1000 * cpu_seconds(select) / len(people))
            seconds, steps = bare.cpu_per_person(3)
            page_times.append(1000 * seconds / steps)
    arms_ms, set_ms, page_ms = median(arm_times), median(set_times), median(page_times)
    print(f"CPU: five arms {arms_ms:.2f} ms, a bare oTree page {page_ms:.2f} ms")
    print(f"The tenth informative set: {set_ms:.2f} ms")
    return [
        verdict("Five arms, 2,000 items / a bare page", arms_ms / page_ms, at_most=0.5),
        verdict("One set, 2,000 items / a bare page", set_ms / page_ms, at_most=0.2),
    ]


def redraw() -> list[bool]:
    """Check the time of a steered list after 120 reactions against that of a plain first list."""
    steered = {
        "type": "logit",
        "only": {"genres": {"answer": "genres"}},
        "rerank": {"type": "diversity", "weight": {"answer": "variety"}},
    }
    inputs = made_up_resources(Path(), items=2000, dimensions=32)
    recommenders = Recommenders(specs_of(plain={"type": "logit"}, steered=steered), inputs)
    newcomers = made_up_people(inputs, 100)
    reacting = []
    for seed in range(len(newcomers)):
        seen = np.random.default_rng(seed).permutation(inputs.pool).tolist()
        answers: dict[str, float | str] = {"genres": "drama|crime", "variety": 0.4}
        likes = {"favourites": seen[:5], "likes": seen[:45]}
        reacting.append(
            Profile(answers=answers, dislikes=seen[45:80], passed=seen[80:120], **likes)
        )

    def draw(people: list[Profile], arm: str, explained: bool) -> None:
        inputs.recent_solutions.clear()
        for profile in people:
            person = recommenders.for_person(profile, 0)
            items = person.ranking(arm, 10).items[:10]
            person.qualities(items)
            for name in recommenders.names:
                person.scores_and_ranks(name, items, 10)
            for item in items if explained else ():
                person.because(arm, item)

    cases = [(newcomers, "plain", False), (reacting, "steered", False), (reacting, "steered", True)]
    times = [[cpu_seconds(partial(draw, *case)) for case in cases] for _ in range(7)]
    first_ms, redrawn_ms, explained_ms = 1000 * np.median(times, axis=0) / len(newcomers)
    print(f"CPU: a first list {first_ms:.2f} ms, a redrawn one {redrawn_ms:.2f} ms")
    print(f"The redrawn list with a reason for each item: {explained_ms:.2f} ms")
    return [
        verdict("Redrawn after 120 reactions / a first list", redrawn_ms / first_ms, at_most=2),
        verdict("The same with {because} / a first list", explained_ms / first_ms, at_most=6),
    ]


def _newcomer(choices: Choices, user: int, pool: set[str], group: str) -> Profile:
    """Return a profile of the user's first choices that show no item of the recommendation pool."""
    picks = []
    for row in np.flatnonzero(choices.user == user):
        shown = [choices.items[option] for option in choices.options[row]]
        if pool.isdisjoint(shown):
            picks.append((shown, choices.items[choices.chosen[row]]))
    return Profile(picks[:SETS], group=group)


def placebo() -> list[bool]:
    """Check that the placebo costs as much utility as de-biasing, and leaves the bias in place."""
    data, catalogue = read_data_set("simulated_groups")
    assert data.groups is not None
    labels = data.groups.labels
    pool = default_pool(catalogue)
    groups = [labels[0] if sign > 0 else labels[1] for sign in data.groups.sign]
    tables = []
    for split in range(SPLITS):
        left_out = np.random.default_rng(split).permutation(len(groups))[: len(groups) // 3]
        known = data.choices.subset(~np.isin(data.choices.user, left_out))
        model = train_choice_model(replace(data, choices=known), TrainingSettings(), split)
        people = [_newcomer(data.choices, user, set(pool), groups[user]) for user in left_out]
        recommenders = Recommenders(PLACEBO_ARMS, SharedInputs(catalogue, pool, Path(), model))
        lists = lists_for(recommenders, people, COUNT)
        table = pd.DataFrame.from_dict(figures_by_arm(lists, len(pool), labels), orient="index")
        table["cost"] = table["utility"]["base"] - table["utility"]
        for pair in pairs_of_arms(lists):
            if pair.first == "base":
                table.loc[pair.second, "changed"] = COUNT * (1 - pair.overlap)
                table.loc[pair.second, "as_base"] = pair.identical
        tables.append(table)
    means = pd.concat(tables).groupby(level=0, sort=False).mean()
    columns = ["cost", "changed", "as_base", "u_par_rank", "u_par_rank_chance"]
    columns += ["parity", "parity_chance", "people"]
    print("simulated_groups (simulated)", means[columns].round(3).to_string(), sep="\n")
    cost = means["cost"]["placebo"] / means["cost"]["debiased"]
    bias_left = means["u_par_rank"]["placebo"] / means["u_par_rank"]["base"]
    return [
        verdict("Placebo's cost / de-biasing's, error", abs(cost - 1), at_most=0.1),
        verdict("Placebo's U_Par^rank / the base model's", bias_left, at_least=0.8),
    ]


if __name__ == "__main__":
    parts = {"speed": speed, "redraw": redraw, "placebo": placebo}
    verdicts = []
    for part in sys.argv[1:] or parts:
        verdicts += parts[part]()
    sys.exit(not all(verdicts))

"""What the Report tab counts."""

from datetime import timedelta

from recommender_core.experiment.procedure.monitoring import overview_of
from recommender_core.study import load_study
from tests.experiment.screens.examples import study_with
from tests.support.studies import START, Walk

TABLES = """
[factors]
size = ["short", "long"]
tone = { levels = ["warm", "cool"], within = true }

[assignment]
planned_sample = 23
"""
STEPS = [
    '{ name = "hint", type = "text", when = { size = "long" }, text = "Take your time." }',
    '{ for_each = "tone", steps = [{ type = "text", '
    'text = { by = "tone", warm = "A", cool = "B" } }] }',
]


def test_cells_funnel_and_arrivals_of_a_mixed_design(tmp_path):
    study_with(tmp_path, STEPS, TABLES)
    (tmp_path / "model.npz").unlink()
    study = load_study(tmp_path)
    walks = [Walk(study, seed, size="short").finish() for seed in range(13)]
    walks += [Walk(study, seed, size="long").submit() for seed in range(12)]
    walks.append(Walk(study).submit(consent="no"))
    runs, procedure = [walk.run for walk in walks], walks[0].procedure
    runs[0].person.arrived_at = "2029-12-31T21:59:00.000Z"

    at_work = overview_of(runs, procedure, START + timedelta(minutes=1))
    assert (at_work.places_to_open, at_work.is_filled) == (0, False)
    gone = overview_of(runs, procedure, START + timedelta(hours=1))
    assert [(c.name, c.planned, c.to_open) for c in gone.cells] == [
        ("short", 12, 0),
        ("long", 12, 12),
    ]
    assert gone.arrivals_needed == 24
    assert [(step.name, step.reached, dict(step.here)) for step in gone.funnel] == [
        ("consent", 26, {"no_consent": 1}),
        ("hint", 25, {"stale": 12}),
        ("text.1", 13, {}),
        ("text.2", 13, {}),
    ]
    first, *between, last = gone.arrivals.periods
    assert (gone.arrivals.length, len(between)) == ("5 minutes", 24)
    assert (first.arrived, last.arrived, last.completed) == (1, 25, 12)

"""Simulate participants, for `recstudy simulate` and `recstudy power`.

docs/rehearsal.md says what is assumed. `recstudy simulate` takes three steps, and reading the code
in that order works best:

    scenario = scenario_file.load_scenario(study)
    visits = session.Session(study, scenario, seed).run(participants)
    export_file.write_export(study, visits, path)

What to assume:
- `scenario.py` has the settings of a scenario file, and `scenario_file.py` reads and checks one.
- `defaults.py` fills in what the file leaves out.
- `planting.py` chooses effects that make each hypothesis as large as its `smallest_effect`.
  `plantable.py` says for which hypotheses it can.
- `effect_sizes.py` goes the other way, and says how large given effects make a hypothesis, with
  `covariances.py` for slopes. `statement.py` puts that into words.

The model of people, which `simulate` and `power` share:
- A *quantity* is something that a person decides, such as a score, a price or a time.
  `quantities.py` and `likert.py` have one class for each kind, and `study_quantities.py` finds
  the quantities of a study.
- `population.py` draws people with their traits, and then the values of a quantity for them.
  A *trait* is a person's standard normal tendency to give high values, and a *shift* is the sum
  of the planted effects. `value_index.py` says whose each value is, and where it is given.
- `rounds.py` adds what changes from round to round. `steering.py` finds the answers that decide
  which steps and lists come next.
- `tastes.py` says how much people like each item, which decides their choices and ratings.
  `pick_effects.py` shifts those likings where an effect on the picked item is planted.

Going through the real screens, one person at a time:
- `behaviour.py` looks, opens, reacts and searches by a person's tastes.
- `person.py` does that too, and answers a screen's questions from the model of people.
- `session.py` lets people arrive and overlap on a simulated clock.
- `recorded_causes.py` lets a value that a screen records, such as a diversity, move an answer.
- `export_file.py` writes their rows as the server would export them.

What comes from one of the two papers is in `papers/*/simulated.py`: the published figures that
`defaults.py` falls back on, and the model of a rating that follows an anchor.

The same seed must give the same data, so do not reorder the random draws.
"""

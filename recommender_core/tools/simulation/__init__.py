"""Simulate participants, for `recstudy simulate` and `recstudy power`.

docs/rehearsal.md says what is assumed. The code has three parts; start with `session.py`.

What to assume:
- `scenario.py` has the settings of a scenario file, and `scenario_file.py` reads and checks one.
- `defaults.py` fills in what the file leaves out.
- `planting.py` chooses effects that make each hypothesis as large as its `smallest_effect`.
  `effect_sizes.py` goes the other way, and says how large given effects make a hypothesis.

The model of people, which `simulate` and `power` share:
- A *quantity* is something that a person decides, such as a score, a price or a time.
  `quantities.py` and `likert.py` have one class for each kind, and `study_quantities.py` finds
  the quantities of a study.
- `population.py` draws people with their traits, and then the values of a quantity for them.
  `value_index.py` says for each value whose it is, and where in the study it is given.
- `tastes.py` says how much people like each item, which decides their choices and ratings.
  `pick_effects.py` shifts those likings where an effect on the picked item is planted.

Going through the real screens, one person at a time:
- `person.py` answers a screen's questions from the model of people.
- `session.py` lets people arrive and overlap on a simulated clock.
- `export_file.py` writes their rows as the server would export them.

The same seed must give the same data, so do not reorder the random draws.
"""

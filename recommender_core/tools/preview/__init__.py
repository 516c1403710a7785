"""Show every screen of a study in one document, for an ethics board or a preregistration.

- `example_participant.py` takes a made-up person through each cell of the study.
- `pages.py` collects the pages that this person meets, and keeps each wording once.
- `document.py` puts them into one HTML file, below a summary of the design. Start there, with
  `preview_of`.
- `preregistration.py` drafts a preregistration, with the tests that `planned_tests.py` foresees.
- `plugin_trial.py` uses the example participant to try a study's plug-ins for `recstudy check`.
"""

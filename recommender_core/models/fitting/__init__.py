"""Train models, and measure how good they are. Nothing here knows of studies or exports.

Start with `inputs.py`, and then with the module for your kind of data:

- `from_choices.py` fits a choice model to choices, with `logit.py`, `loss.py`, `lbfgs.py` and
  `newcomers.py`. `tuning.py` searches for its settings.
- `from_ratings.py` and `from_interactions.py` make one from ratings or clicks, with `feedback.py`
  and `spectral.py`.
- `from_content.py` makes one from item vectors, which `sentences.py` can compute from texts.
- `parity.py` fine-tunes any of these for the de-biasing method `parity`, with `parity_torch.py`.
- `rating_model.py` fits a rating model.

`hold_out.py` leaves users out of training, `validation.py` tests a model on them, and `worth.py`
sums up the test. `cautions.py` says what is doubtful about a model.
"""

"""Use a trained choice model, with numpy alone.

Start with `model.py`, which holds the model. `fold_in.py` estimates a new participant's taste under
it, `methods.py` removes a group's bias from its scores, and `informative.py` selects the choice
sets that reveal most. `settings.py` holds the settings of training and de-biasing.
`parity.py` says whether a model was trained for the method of that name, and `methods_file.py`
reads a study's methods.py so that the server needs no torch for it.
"""

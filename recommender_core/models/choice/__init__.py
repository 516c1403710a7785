"""The trained choice model, fold-in and de-biasing, in numpy alone."""

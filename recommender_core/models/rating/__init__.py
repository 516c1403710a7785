"""The item-based model that predicts ratings, in numpy alone."""

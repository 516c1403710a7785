"""Reading the data that models are trained on: choices, ratings, clicks, vectors and users."""

"""The tests and tables of the two papers that recstudy implements."""

"""The rules of an experiment as plain functions and types, with no I/O."""

"""This screen gives a participant something to read, such as the text of a treatment."""

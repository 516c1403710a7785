"""This screen asks for ratings while it shows predicted ratings beside the items."""

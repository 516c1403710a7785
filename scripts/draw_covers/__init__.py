"""Draws the covers of the demo's made-up films: `python -m scripts.draw_covers`.

The pictures are data. posters.txt gives each film a palette and a list of steps, and motifs.txt
holds the drawings that posters share. steps.py explains how to write a step and carries it out,
with the shapes of pen.py and the landscapes of scenery.py.
"""

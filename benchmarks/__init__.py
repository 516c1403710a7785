"""These benchmarks measure speed, memory and accuracy, each beside a baseline from the same run.

Run one with `python -m benchmarks.NAME`. Start reading at `measuring.py`, which they share.
"""

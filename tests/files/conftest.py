import pytest

from recommender_core.files.tables import long_table


@pytest.fixture
def progress(monkeypatch):
    """Record by its label the number of steps of each progress bar that reading a table shows."""
    totals = {}

    def record(steps, total, label):
        totals[label] = total
        return steps

    monkeypatch.setattr(long_table, "with_progress", record)
    return totals

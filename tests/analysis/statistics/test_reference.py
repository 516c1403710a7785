import pytest

from tests.analysis.statistics.against_r import EXPECTED, largest_relative_difference, our_figures


@pytest.fixture(scope="module")
def ours():
    return our_figures()


@pytest.mark.parametrize("name", EXPECTED)
def test_agrees_with_r(ours, name):
    # lavaan's optimiser stops at about 1e-5.
    assert largest_relative_difference(ours, name) < (1e-4 if name == "scales" else 1e-6)

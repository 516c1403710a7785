"""Test the built-in de-biasing methods, and the checks on a researcher's own."""

import numpy as np
import pytest

from recommender_core.errors import InputError
from recommender_core.models.choice import methods
from recommender_core.models.choice.model import ChoiceModel, Factors
from recommender_core.models.choice.settings import DebiasingSettings

BASE = Factors(np.eye(2), np.array([0.0, 10.0]), np.zeros(2), 1.0)
DECONFOUNDED = Factors(np.eye(2), np.zeros(2), np.array([2.0, -4.0]), 1.0)
MEANS = np.array([[1.0, 1.0], [-3.0, 1.0]])
MODEL = ChoiceModel(("x", "y"), None, BASE, DECONFOUNDED, ("a", "b"), MEANS, 0.5)
USERS = methods.UserEmbeddings(np.tile([2.0, 3.0], (3, 1)), np.ones((3, 2)), np.array([1, -1, 0]))


@pytest.mark.parametrize(
    ("method", "centre", "expected"),
    [
        (methods.biased, "midpoint", [[2, 13]] * 3),
        (methods.projection, "midpoint", [[0, 13]] * 3),
        (methods.subtraction, "midpoint", [[1, 12], [5, 12], [2, 13]]),
        (methods.deconfounding, "midpoint", [[1, 1]] * 3),
        (methods.deconfounding, "population", [[2, -1]] * 3),
    ],
)
def test_a_worked_example(method, centre, expected):
    assert method(MODEL, USERS, DebiasingSettings(centre=centre)).tolist() == expected


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("mine", "", "define `mine`"),
        ("mine", "def mine(:", "line 1: .*SyntaxError"),
        ("mine", "def mine(m, u, s): return 1 / 0", "ZeroDivisionError"),
        ("mine", "def mine(m, u, s): return u.base[:1]", "one row per user"),
        ("mine", "def mine(m, u, s): return u.base * float('nan')", "finite"),
        ("mine", "def mine(m, u, s):\n u.base[:] = 0\n return u.base", "read-only"),
        ("mine", "def mine(m, u, s):\n m.base.vectors[:] = 0\n return u.base", "read-only"),
        ("biased", "def biased(m, u, s): return u.base", "another name"),
    ],
)
def test_a_faulty_method_is_explained(tmp_path, name, code, message):
    (tmp_path / "methods.py").write_text(code)
    with pytest.raises(InputError, match=message):
        methods.find_method(name, tmp_path)(MODEL, USERS, DebiasingSettings())


def test_a_method_cannot_import_a_file_that_the_fingerprint_does_not_cover(tmp_path):
    (tmp_path / "beside_methods.py").write_text("def mine(m, u, s): return u.base")
    (tmp_path / "methods.py").write_text("from beside_methods import mine")
    with pytest.raises(InputError, match="No module named 'beside_methods'"):
        methods.find_method("mine", tmp_path)

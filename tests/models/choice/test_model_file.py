"""Test that a choice model is saved and loaded, and that a damaged file is refused."""

import numpy as np
import pytest

from recommender_core.errors import InputError
from recommender_core.models.choice.model import ChoiceModel
from tests.support.studies import ROOT

BUNDLED = ROOT / "studies" / "courses" / "model.npz"


def test_round_trip(tmp_path):
    model = ChoiceModel.load(BUNDLED)
    model.save(tmp_path / "model.npz")
    again = ChoiceModel.load(tmp_path / "model.npz")
    for name in ("items", "groups", "provenance", "mean_sign", "fingerprint"):
        assert getattr(again, name) == getattr(model, name)
    np.testing.assert_array_equal(again.group_means, model.group_means)
    np.testing.assert_equal(vars(again.base), vars(model.base))
    np.testing.assert_equal(vars(again.deconfounded), vars(model.deconfounded))


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: b"item,title\n",
        lambda content: content[: len(content) // 2],
        lambda content: content[:5000] + bytes(50) + content[5050:],
    ],
)
def test_a_damaged_file_is_named(tmp_path, damage):
    (path := tmp_path / "model.npz").write_bytes(damage(BUNDLED.read_bytes()))
    with pytest.raises(InputError, match=r"model\.npz.*damaged"):
        ChoiceModel.load(path)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("base_vectors", None),
        ("base_intercepts", np.zeros(3)),
        ("base_intercepts", np.full(100, np.nan)),
        ("base_fold_in_penalty", np.array(0.0)),
        ("items", np.array([{"needs": "pickle"}])),
    ],
)
def test_a_wrong_array_counts_as_damage(tmp_path, name, value):
    with np.load(BUNDLED) as file:
        arrays = dict(file) | {name: value}
    np.savez(tmp_path / "model.npz", **{key: a for key, a in arrays.items() if a is not None})
    with pytest.raises(InputError, match="damaged"):
        ChoiceModel.load(tmp_path / "model.npz")

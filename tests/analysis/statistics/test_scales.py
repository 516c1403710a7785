import numpy as np
import pytest

from recommender_core.analysis.statistics.scales import assess
from tests.analysis.statistics.against_r import scales

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_short_scales_get_what_can_be_had():
    items = scales()
    found = assess(items | {"single": items["ease"][["e1"]]})
    table = found.scales.set_index("scale")
    assert table.loc["ease"].isna().to_dict() == {
        "items": False, "n": False, "alpha": False, "omega": True, "ave": False
    }  # fmt: skip
    assert table.loc["single", ["alpha", "omega", "ave"]].isna().all()
    assert found.pairs["correlation"].notna().all()
    assert found.fit == assess(items).fit
    assert len(found.caveats) == 2


def test_people_are_matched_by_the_index():
    items = scales()
    expected = assess({name: table[10:] for name, table in items.items()})
    found = assess(items | {"trust": items["trust"][10:][::-1]})
    assert found.n == 140
    assert found.fit.chi_square == pytest.approx(expected.fit.chi_square)
    assert found.pairs["htmt"][0] == pytest.approx(expected.pairs["htmt"][0])


def test_a_missing_reverse_key_shows_as_a_negative_loading():
    quality = scales()["quality"]
    found = assess({"quality": quality.assign(q2=8 - quality["q2"])})
    assert list(np.sign(found.loadings["loading"])) == [1, -1, 1, 1]
    assert found.scales["omega"][0] < assess({"quality": quality}).scales["omega"][0] - 0.2


def test_one_trait_under_two_names_is_not_told_apart():
    quality = scales()["quality"]
    found = assess({"first": quality[["q1", "q2"]], "second": quality[["q3", "q4"]]})
    assert found.pairs["htmt"][0] > 0.9


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda items: items[:0], "more people than items"),
        (lambda items: items[:1], "more people than items"),
        (lambda items: items.assign(extra=3), "same answer"),
        (lambda items: items.assign(extra=items.iloc[:, 0]), "follow exactly"),
    ],
)
def test_without_a_factor_model_the_cause_is_given(change, cause):
    found = assess({name: change(items) for name, items in scales().items()})
    assert found.fit is None
    assert found.scales["ave"].isna().all()
    assert cause in found.caveats[-1]


def test_noise_gives_figures_or_a_caveat():
    rng = np.random.default_rng(0)
    for _ in range(4):
        noise = {
            name: items[:30] * 0 + rng.normal(size=(30, items.shape[1]))
            for name, items in scales().items()
        }
        found = assess(noise)
        assert any("factor analysis" in text for text in found.caveats) or found.fit.df == 24


def test_a_study_may_have_no_scale():
    assert assess({}).scales.empty

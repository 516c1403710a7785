"""Labels: how study.toml gives them, what `check` says of them, and that they change no design."""

import json
from pathlib import Path

import jsonschema
import pytest
import tomlkit

from recommender_core.analysis.export import read_export
from recommender_core.analysis.export.relabelling import with_current_labels
from recommender_core.errors import InputError
from recommender_core.experiment.description import Description
from recommender_core.experiment.plan.labels import plural_of
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.study import load_study
from recommender_core.study.schema import study_schema
from tests.analysis.planted import SIZE, walked, write_study
from tests.experiment.screens.examples import study_with
from tests.study.findings import listed_for
from tests.support.commands import treating_figures

ONE_TEST = {"h1": f'outcome = "after.mood"\n{SIZE}'}
BY_CHANCE = '[recommenders]\nany = { type = "random" }'
LABELS = """
[measures.offer.picked]
label = "the choice"

[measures.offer.picked.stars]
label = "stars of the choice"

[measures]
"pay.price".label = "bid"
trust.label = "trust in the system"
offer.joy.label = "delight"
pet.levels.cat = "cat owners"
anchor = { label = "cue", levels.high_artificial = "a high cue" }
recommender.levels.best = "the bestseller list"
"""


def labelled(folder, more=LABELS, **replacements):
    """Write the study of every kind with these labels. A keyword replaces a factor's levels."""
    path = write_study(folder, ONE_TEST, more) / "study.toml"
    for name, levels in replacements.items():
        path.write_text(
            path.read_text().replace(f'{name} = ["short", "long"]', f"{name} = {levels}")
        )
    return folder


def test_labels_are_read_with_or_without_quotation_marks_and_fit_the_schema(tmp_path):
    size = '{ label = "length", levels = [{ name = "short", label = "a brief list" }, "long"] }'
    folder = labelled(tmp_path / "s", size=size)
    labels = load_study(folder).plan.labels
    assert labels.measure("offer.picked.stars") == "stars of the choice"
    assert [labels.measure(name) for name in ("offer.picked", "pay.price")] == ["the choice", "bid"]
    # With one step that asks it, a score's name means the same with and without that step.
    assert labels.measure("offer.trust") == "trust in the system"
    assert labels.measure("joy") == "delight"
    assert labels.where("size", "short") == "with a brief list"
    assert labels.level("size", "short") == "brief list"
    assert labels.where("size", "long") == "with the long length"
    assert labels.where("pet", "cat") == "among cat owners"
    assert labels.where("pet", "dog") == "among those with pet “dog”"
    assert labels.condition("anchor", "high_artificial") == "a high cue"
    assert labels.condition("recommender", "best") == "the bestseller list"
    content = tomlkit.parse((folder / "study.toml").read_text()).unwrap()
    jsonschema.validate(content, study_schema())


def test_without_labels_no_two_measures_read_alike_and_none_shows_its_name(tmp_path):
    plan = load_study(write_study(tmp_path / "s", ONE_TEST)).plan
    names = [m.name if "." in m.name else f"{m.step}.{m.name}" for m in plan.measures]
    words = [plan.labels.measure(name) for name in names]
    assert len(set(words)) == len(names)
    assert not [text for text in words if "_" in text or "." in text]
    assert {"time taken (offer)", "mood (before)", "stars of the picked item"} <= set(words)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('[measures.trsut]\nlabel = "x"', "did you mean `trust`?"),
        ('[measures.offer.picked.star]\nlabel = "x"', "did you mean `offer.picked.stars`?"),
        ('[measures.size]\nlabel = "x"', "`size` is a factor"),
        ('[measures.size.levels]\nshort = "x"', "`size` is a factor"),
        ('[measures.pet.levels]\ncow = "x"', "Its levels are: cat, dog."),
        ('[measures.trust.levels]\nhigh = "x"', "Remove `levels`."),
        ('[measures.pet.levels]\ncat = "owners"\ndog = "the Owners"', "are both called"),
        ('[measures.pet.levels]\ncat = "dog"', "`cat` and `dog` are both called “dog”"),
        ('[measures.trust]\nlabel = " "', "measures.trust.label"),
        ("[measures.trust]", "Add label"),
        ('[measures]\n"pay.price".label = "x"\npay.price.label = "y"', "stands here twice"),
    ],
)
def test_a_label_on_nothing_is_one_error(tmp_path, entry, message):
    errors = listed_for(labelled(tmp_path / "s", entry)).errors
    assert message in errors and len(errors.splitlines()) == 1


def test_two_levels_of_a_factor_cannot_share_a_label(tmp_path):
    size = '[{ name = "short", label = "a list" }, { name = "long", label = "a list" }]'
    assert "factors.size" in listed_for(labelled(tmp_path / "s", size=size)).errors


def test_a_label_on_a_faulty_step_is_no_second_error(tmp_path):
    path = labelled(tmp_path / "s") / "study.toml"
    path.write_text(path.read_text().replace('type = "price"', 'type = "prize"'))
    assert len(listed_for(path.parent).errors.splitlines()) == 1


def test_a_questionnaire_that_is_no_longer_asked_may_keep_its_label(tmp_path):
    path = labelled(tmp_path / "s") / "study.toml"
    path.write_text(path.read_text().replace('["about", "mood"]', '["mood"]'))
    assert listed_for(path.parent).errors == ""


def test_labels_are_no_part_of_the_design(tmp_path):
    size = '{ label = "length", levels = [{ name = "short", label = "brief" }, "long"] }'
    folder = labelled(tmp_path / "b", f'label = "H1"\n{LABELS}', size=size)
    path = folder / "study.toml"
    path.write_text(f'item = "story"\n{path.read_text()}')
    plain, worded = load_study(write_study(tmp_path / "a", ONE_TEST)), load_study(folder)
    assert plain.fingerprint == worded.fingerprint
    assert plain.plan.changed(labels=worded.plan.labels) == worded.plan
    assert (worded.plan.labels.items, worded.plan.labels.hypothesis("h1")) == ("stories", "H1")
    stored = Description.of(worded).to_json()
    assert Description.from_json(stored).plan.labels == worded.plan.labels
    assert "words_of_measures" not in json.loads(stored)["plan"]["labels"]


def test_plurals():
    nouns = ["film", "story", "essay", "dish", "class"]
    assert list(map(plural_of, nouns)) == ["films", "stories", "essays", "dishes", "classes"]


@pytest.fixture
def launched(tmp_path, monkeypatch):
    """Return the study.toml of a study that has an export, and has been given a label since."""
    monkeypatch.chdir(tmp_path)
    folder = study_with(
        tmp_path / "studies/s",
        ['{ type = "list", length = 2 }'],
        BY_CHANCE,
        files={"model.npz": None},
    )
    walked(load_study(folder), 2, Respondent).write(tmp_path / "export.csv")
    path = folder / "study.toml"
    path.write_text(f'item = "lesson"\n{path.read_text()}')
    return path


@pytest.mark.parametrize("command", ["analyse", "share"])
def test_a_label_reworded_after_the_data_are_in_reaches_the_report(launched, command, recstudy):
    with treating_figures("skipped"):
        result = recstudy(command, "export.csv", "--out", "out")
    assert "labels are those that" in result.out
    assert "two recommended lessons" in Path("out/methods.md").read_text("utf-8")


def test_the_labels_of_another_design_count_only_if_its_folder_is_named(launched):
    launched.write_text(launched.read_text().replace("length = 2", "length = 3"))
    export = read_export(Path("export.csv"))
    kept, (note,) = with_current_labels(export, None)
    assert kept.description.plan.labels.item == "item" and "add --folder" in note
    plan = with_current_labels(export, launched.parent)[0].description.plan
    assert (plan.labels.item, plan.steps[-1].settings["length"]) == ("lesson", 2)
    with pytest.raises(InputError, match="There is no study"):
        with_current_labels(export, Path("elsewhere"))

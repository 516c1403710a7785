"""Check that each label is on something that the study has, and that levels can be told apart."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import get_args

from recommender_core.errors import Finding, InputError, nearest_name
from recommender_core.experiment.anchors import ANCHOR
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.plan import ROUND
from recommender_core.experiment.plan.questionnaire import Questionnaire
from recommender_core.files.toml_file import read_settings
from recommender_core.models.rating.settings import AnchorName


def label_problems(study: Study) -> Iterator[Finding]:
    """Report entries of [measures] that name nothing, and levels that read alike."""
    plan, labels = study.plan, study.plan.labels
    levels_of = _what_can_be_labelled(study)
    for name, factor in plan.factors.items():
        yield from _levels_alike(study, f"factors.{name}", name, factor.levels)
    for name in dict.fromkeys([*labels.measures, *labels.levels]):
        place = f"measures.{name}"
        if name == ROUND and plan.has_rounds:
            yield place, "The rounds are called by their numbers, and take no labels. Remove it."
        elif name in plan.factors:
            if name in labels.measures and name not in levels_of:
                yield place, f"`{name}` is a factor. Give its labels under [factors]."
        elif name in levels_of:
            yield from _unknown_levels(study, name, levels_of[name])
            yield from _levels_alike(study, place, name, levels_of[name])
        elif not plan.measures_named(name):
            meant = nearest_name(name, levels_of, however_far=True)
            hint = f", or did you mean `{meant}`?" if meant else "."
            yield place, f"No such score, question or measure is recorded. Remove it{hint}"
        elif name in labels.levels:
            question = name.partition(".")[2]
            yield f"{place}.levels", f"Label a question's options under [measures.{question}]."


def _what_can_be_labelled(study: Study) -> dict[str, Sequence[str]]:
    """Return each name that [measures] may have, with its levels or options if it has any."""
    found: dict[str, Sequence[str]] = {}
    for name, questionnaire in (
        _unasked_questionnaires(study) | dict(study.questionnaires)
    ).items():
        found.setdefault(name, ())
        found |= {question.name: list(question.options) for question in questionnaire.questions}
    for measure in study.plan.measures:
        found.setdefault(measure.name, measure.options)
        for name, levels in measure.varied.items():
            if name not in study.plan.factors:
                found[name] = list(dict.fromkeys([*found.get(name, ()), *levels]))
    if ANCHOR in found and ANCHOR not in study.plan.factors:
        # A kind of anchor may keep its label while it is given no items.
        found[ANCHOR] = list(dict.fromkeys([*found[ANCHOR], *get_args(AnchorName)]))
    return found


def _unasked_questionnaires(study: Study) -> dict[str, Questionnaire]:
    """Return the folder's other questionnaires. Their labels may stay, as their translations do."""
    found = {}
    for path in (study.folder / "questionnaires").glob("*.toml"):
        if path.stem not in study.questionnaires:
            with suppress(InputError):
                found[path.stem] = read_settings(path, Questionnaire, [])
    return found


def _unknown_levels(study: Study, name: str, levels: Sequence[str]) -> Iterator[Finding]:
    for level in study.plan.labels.levels.get(name, {}):
        if level not in levels:
            cure = f"Its levels are: {', '.join(levels)}." if levels else "Remove `levels`."
            yield f"measures.{name}.levels.{level}", f"`{name}` has no such level. {cure}"


def _levels_alike(study: Study, place: str, name: str, levels: Sequence[str]) -> Iterator[Finding]:
    labels = study.plan.labels
    if name not in labels.levels:
        return
    first_called: dict[str, str] = {}
    for level in levels:
        words = labels.level(name, level)
        other = first_called.setdefault(words.casefold(), level)
        if other != level:
            yield (
                place,
                f"`{other}` and `{level}` are both called “{words}”. Give each its own label.",
            )

"""Describe a study's items, its trained models, and the recommenders that are no factor."""

from collections.abc import Iterator

from recommender_core.experiment.narrator import Unremarkable
from recommender_core.experiment.plan.plan import RECOMMENDER
from recommender_core.experiment.prose import capitalised, joined, quoted
from recommender_core.experiment.records import PILOT
from recommender_core.experiment.screens.parts.cards import card_facts
from recommender_core.files.model_file import Provenance
from recommender_core.files.reports.markdown import Paragraph
from recommender_core.models.recommenders.registry import debiasing_by_recommender
from recommender_core.study.describing.describer import Describer
from recommender_core.study.describing.design import factors_of
from recommender_core.study.describing.recommenders import compare_recommenders, rules_of
from recommender_core.study.learning import taught_by

_SHOWN_WITH = {"description": "descriptions", "image": "images", "clip": "recordings"}
_PENALTIES = {
    "embedding_penalty": "the vectors",
    "intercept_penalty": "the intercepts",
    "group_penalty": "the group terms",
}


def materials_of(d: Describer) -> Iterator[Paragraph]:
    """Yield a paragraph on the items, on each model, and on the recommenders' rules."""
    if items := " ".join([*_items(d), *_look(d)]):
        yield Paragraph(items, f"{capitalised(d.labels.items)}.")
    if d.outline.mode == PILOT:
        return
    description = d.description
    for provenance in filter(None, (description.provenance, *description.further_provenance)):
        # Only a choice model has dimensions, or can be made from the items' content.
        if provenance.settings.keys() & {"dimensions", "content"}:
            yield Paragraph(" ".join(_choice_model(d, provenance)), "Choice model.")
        else:
            yield Paragraph(" ".join(_rating_model(d, provenance)), "Rating model.")
    if description.mode == PILOT:
        yield Paragraph("[TO DO: a model is still missing. Train it, and write this text again.]")
    yield from recommendations_of(d)


def _items(d: Describer) -> Iterator[str]:
    t, materials, total, pool = d.tense, d.materials, d.description.items, d.description.pool
    if not total:
        return
    text = f"The catalogue {t.holds} {total:,} {d.labels.items if total > 1 else d.labels.item}"
    if materials and materials.example_titles:
        # Examples as long as a joke would swamp the paragraph.
        titles = materials.example_titles
        titles = titles if max(map(len, titles)) < 60 else (min(titles, key=len),)
        text += f", such as {joined(map(quoted, titles))}"
    yield text if text.endswith((".”", "?”", "!”")) else f"{text}."
    if materials and materials.shown_with:
        parts = joined(_SHOWN_WITH[part] for part in materials.shown_with)
        yield f"They {t.come} with {parts}."
    if not pool or not (d.outline.recommenders or d.outline.first("price")):
        return
    if pool < total and materials and d.outline.first("choices"):
        yield (
            f"Of these, {materials.elicitation_pool:,} {t.serve} as options in the choices that "
            f"{t.elicit} participants' tastes, and the other {pool:,} {t.can} be recommended."
        )
    elif pool < total:
        use = "recommended" if d.outline.recommenders else "priced"
        yield f"Of these, {pool:,} {t.can} be {use}."


def _look(d: Describer) -> Iterator[str]:
    """Say how the items are usually drawn. Each step tells where it departs from that."""
    t, materials = d.tense, d.materials
    if materials and materials.card:
        facts = card_facts(d.narrator, materials.card, materials.shown_with).values()
        yield from (fact for fact in facts if not isinstance(fact, Unremarkable))
    if materials and materials.has_own_style:
        yield f"The pages {t.have} a stylesheet of their own (style.css)."


def _choice_model(d: Describer, provenance: Provenance) -> Iterator[str]:
    t, item, settings = d.tense, d.labels.item, provenance.settings
    size = f" of up to {settings['dimensions']} dimensions" if "dimensions" in settings else ""
    yield (
        f"Utilities {t.come} from a multinomial logit model (Krause et al., 2025), in which each "
        f"{item}'s utility is its intercept plus the inner product of two latent vectors{size}, "
        f"one for the {item} and one for the participant."
    )
    yield from _training(provenance, "choices")
    debiasing = debiasing_by_recommender(d.plan.recommenders, d.plan.recommending)
    deconfounds = any(each.method == "deconfounding" for each in debiasing.values())
    penalties = [
        f"{settings[key]:g} on {what}"
        for key, what in _PENALTIES.items()
        if key in settings and (deconfounds or key != "group_penalty")
    ]
    if penalties:
        text = f"The L2 penalties were {joined(penalties)}"
        if settings.get("sharpening"):
            text += (
                ", and after the fit the singular values of the user–item matrix were raised to "
                f"the power of {1 + settings['sharpening']:g} and rescaled"
            )
        yield f"{text}."
    learns_on_the_way = bool(taught_by(d.outline))
    if d.outline.first("choices") or learns_on_the_way:
        source = "answers" if learns_on_the_way else "choices"
        text = (
            f"Each participant's vector {t.is_} estimated from their own {source}, with the rest "
            "of the model held fixed"
        )
        if d.materials and d.materials.fold_in_penalties:
            base, deconfounded = d.materials.fold_in_penalties
            text += f" and an L2 penalty of {base:g}"
            if deconfounds and deconfounded != base:
                text += f" ({deconfounded:g} under deconfounding)"
        yield f"{text}."


def _rating_model(d: Describer, provenance: Provenance) -> Iterator[str]:
    yield (
        f"Each participant's ratings {d.tense.are} predicted from those that they {d.tense.have} "
        "given, by item-based collaborative filtering on top of item and user baselines. A "
        "prediction is the mean of a similarity-weighted estimate (Sarwar et al., 2001) and one "
        "with jointly derived interpolation weights (Bell & Koren, 2007)."
    )
    yield from _training(provenance, "ratings")


def _training(provenance: Provenance, usual_data: str) -> Iterator[str]:
    """Say what a model was made from, and whether it can be taken seriously."""
    settings, parts = provenance.settings, []
    if "content" in settings:
        embedded = f", embedded by {settings['text_model']}" if "text_model" in settings else ""
        parts.append(f"built from {settings['content']}{embedded}")
    if provenance.observations:
        kind = settings.get("origin", usual_data)
        kind = f"simulated {kind}" if provenance.simulated else kind
        parts.append(f"trained on {provenance.observations:,} {kind} by {provenance.users:,} users")
    if parts:
        yield f"The model was {joined(parts)}."
    if usual_data == "choices" and settings.get("origin", "choices") != "choices":
        yield "Its vectors came from a spectral decomposition of those data."
    if provenance.simulated:
        yield "It is a demo model, which has learned nothing about real people's tastes."
    elif provenance.observations:
        file = f" in {provenance.source}" if provenance.source else ""
        yield f"[TO DO: say where the data{file} come from.]"
    if settings.get("unvalidated"):
        yield "It is unvalidated: its predictions were not tested on anyone's choices."


def recommendations_of(d: Describer) -> Iterator[Paragraph]:
    """Describe the recommenders that the design has not described, and the rules for all."""
    in_design = factors_of(d).get(RECOMMENDER, ())
    names = [name for name in d.outline.recommenders if name not in in_design]
    shared, own = compare_recommenders(d, names)
    if shared and in_design:
        called = joined(d.labels.condition(RECOMMENDER, name) for name in names)
        shared.insert(0, f"The study also {d.tense.uses} {called}.")
    if text := " ".join([*shared, *rules_of(d)]):
        yield Paragraph(text, "Recommendations.")
    for name, facts in own.items():
        if facts:
            lead = f"{capitalised(d.labels.level(RECOMMENDER, name))}."
            yield Paragraph(" ".join(facts), lead, "bullet")

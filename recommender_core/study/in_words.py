"""Sum up a study in a table, for the top of its preview."""

from collections.abc import Iterator

from recommender_core.experiment.description import Description
from recommender_core.experiment.duration import expected_minutes
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.prose import PRESENT, joined
from recommender_core.experiment.records import EXPERIMENT, PILOT
from recommender_core.experiment.screens.parts.viewing import logs_actions, records_viewing
from recommender_core.experiment.trained_models import observations_of
from recommender_core.files.catalogue import POOLS
from recommender_core.study.describing import measures
from recommender_core.study.describing.claims import claim_of
from recommender_core.study.describing.describer import Describer
from recommender_core.study.describing.design import design_of
from recommender_core.study.describing.materials import recommendations_of
from recommender_core.study.describing.walkthrough import procedure_of


def summary_of(study: Study) -> list[tuple[str, str]]:
    """Return the facts of a study as the rows of a table, each a heading and a text."""
    plan = study.plan
    d = Describer(Description.of(study), PRESENT)
    rows = [("Study fingerprint", study.fingerprint)]
    rows += [("Model", sentence) for sentence in _models_in_words(study)]
    rows.append(("Expected time", _duration_in_words(study)))
    rows.append(("Languages", ", ".join(plan.languages)))
    if plan.groups:
        rows.append(("Groups compared", f"{joined(plan.groups.labels)} ({plan.groups.question})"))
    pools = [f"{len(study.catalogue.pool(pool))} items for {pool}" for pool in POOLS]
    if study.catalogue.ids:
        rows.append(("Catalogue", ", ".join(pools)))
    parts = {
        "Design": design_of(d),
        "Recommenders": recommendations_of(d),
        "Procedure": procedure_of(d, plan.languages),
        "Measures": measures.measures_in_words(d, measures.other_measures_of(d, ())),
    }
    for heading, paragraphs in parts.items():
        for text, lead, style in paragraphs:
            name = lead.removesuffix(".") or heading
            rows.append((f"– {name}" if style == "bullet" else name, text))
    rows += [(name, " ".join(each.text for each in text)) for name, text in d.appendices()]
    if d.outline.has_disclosures or any(passage.when for passage in plan.debrief):
        text = "Some participants are told more only afterwards. See the debrief."
        rows.append(("Deception", text))
    rows += [("Hypothesis", claim_of(hypothesis, plan)) for hypothesis in plan.hypotheses]
    rows.append(("Data stored", _stored_data_in_words(study)))
    return rows


def _models_in_words(study: Study) -> Iterator[str]:
    if study.models.missing:
        yield (
            "None yet, so the study runs as a pilot. In the experiment's screens below, "
            "recommendations and predictions are random stand-ins."
        )
    for model_type, model in study.models.found.items():
        source = model.provenance.summary(observations_of(model_type))
        yield f"{model.fingerprint}, trained on {source}."


def _duration_in_words(study: Study) -> str:
    text = str(expected_minutes(study, EXPERIMENT))
    if study.mode == PILOT:
        text += f", and {expected_minutes(study, PILOT)} for the pilot"
    return f"{text.capitalize()}, estimated from what there is to read and answer."


def _stored_data_in_words(study: Study) -> str:
    recorded = ["response times"]
    if study.clips:
        recorded.append("what was played, and for how long")
    if logs_actions(study.plan):
        recorded.append(
            "each reaction, search and change of a control, with any words searched for"
        )
    if records_viewing(study.plan):
        recorded.append("which items came into view, for how long, and which were opened")
    if study.plan.quality.record:
        recorded.append("per page, the time out of focus and the number of characters pasted")
    return (
        "The IDs in the panel's link, the time of consent, every answer with what was shown, and "
        f"{'; '.join(recorded)}. The database holds no IP address."
    )

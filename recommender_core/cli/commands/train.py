from pathlib import Path
from typing import Annotated

import typer

from recommender_core.cli import options
from recommender_core.cli.extras import require_extra


def command(
    study: options.StudyArgument,
    choices: Annotated[Path | None, typer.Option(help="Choices, or a pilot's export.")] = None,
    users: Annotated[Path | None, typer.Option(help="Each user's group.")] = None,
    ratings: Annotated[Path | None, typer.Option(help="Ratings, or a pilot's export.")] = None,
    seed: options.Seed = 0,
    simulated: Annotated[
        bool, typer.Option("--simulated", help="Label the model as a demo from simulated data.")
    ] = False,
    session: options.Sessions = None,
    include_tests: options.IncludeTests = False,
    leave_out: options.LeaveOut = None,
    interactions: Annotated[Path | None, typer.Option(help="Clicks or purchases.")] = None,
    vectors: Annotated[Path | None, typer.Option(help="Item vectors trained elsewhere.")] = None,
    texts: Annotated[bool, typer.Option("--texts", help="Use the catalogue's own words.")] = False,
    text_model: Annotated[
        str | None,
        typer.Option(help="Use them with this sentence model: a folder, or a Hugging Face name."),
    ] = None,
    scale: options.Scale = None,
) -> None:
    """Train the models that the study's recommenders need, and say what they are worth."""
    from recommender_core.models.fitting.sentence_files import DEFAULT_MODEL
    from recommender_core.study import find_study, load_study
    from recommender_core.tools.training.inputs import Selection
    from recommender_core.tools.training.installing import install_models
    from recommender_core.tools.training.sources import Sources
    from recommender_core.tools.training.study_models import train_models

    options.check_scale(scale, ratings)
    if texts or text_model:
        require_extra("texts", "onnxruntime", "tokenizers", "huggingface_hub")
    loaded = load_study(find_study(study), with_model=False)
    left_out = options.ids_in(leave_out)
    sources = Sources(
        choices=choices,
        ratings=ratings,
        interactions=interactions,
        vectors=vectors,
        text_model=text_model or (DEFAULT_MODEL if texts else None),
        users=users,
        selection=Selection(loaded.name, session or (), include_tests, left_out, scale),
        simulated=simulated,
        seed=seed,
    )
    trained = train_models(loaded, sources)
    install_models(loaded, {path: model for model, path, _ in trained})
    for model, path, notes in trained:
        about = model.provenance
        print(f"Wrote {path} ({model.fingerprint}) from {about.summary()}.")
        for line in (*notes, *about.cautions):
            print(line)

from recommender_core.cli import options


def command(study: options.StudyArgument, out: options.Out) -> None:
    """Write every screen of every condition and language, and a draft preregistration."""
    from recommender_core.experiment.duration import expected_minutes
    from recommender_core.files.project import new_folder
    from recommender_core.study import find_study, load_study
    from recommender_core.tools.preview.document import preview_of
    from recommender_core.tools.preview.preregistration import preregistration_of

    loaded = load_study(find_study(study))
    with new_folder(out) as draft:
        (draft / "preview.html").write_text(preview_of(loaded), "utf-8")
        (draft / "preregistration.md").write_text(preregistration_of(loaded), "utf-8")
    print(f"Wrote {out / 'preview.html'} and {out / 'preregistration.md'}.")
    print(f"It takes {expected_minutes(loaded)}. The study's fingerprint is {loaded.fingerprint}.")

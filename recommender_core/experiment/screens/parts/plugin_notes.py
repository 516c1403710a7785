"""Let a researcher's own function write the notes under a list's items."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ConfigDict, Field

from recommender_core.errors import Finding, InputError
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import Narrator
from recommender_core.experiment.prose import joined, quoted
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.files.settings import Settings
from recommender_core.models.plugins.calls import NoteCall
from recommender_core.models.plugins.functions import PluginFunction
from recommender_core.models.plugins.runners import current_runner
from recommender_core.models.recommenders.plugin import load_plugin

FROM = "from"


class PluginNote(Settings):
    """A plug-in writes the notes. It gets any further keys as `context.settings`."""

    model_config = ConfigDict(extra="allow")

    function: str = Field(alias=FROM)
    """This is written as "plugins/FILE.py:FUNCTION"."""

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    def write(self, items: Sequence[str], visit: PageVisit) -> dict[str, str]:
        """Return each item's note. The server raises PluginPending until they have come."""
        if not items:
            return {}
        study, profile = visit.study, visit.run.profile
        call = NoteCall(
            PluginFunction(self.function, study.folder.resolve()),
            replace(profile, answers={**study.default_answers, **profile.answers}),
            tuple(items),
            study.catalogue,
            self.settings,
            visit.rng("notes"),
            study.plan.recommending.plugin_seconds,
            visit.texts.language,
        )
        (result,) = current_runner().results([call])
        return dict(zip(items, NoteCall.notes_in(result), strict=True))

    def describe(self, n: Narrator) -> str:
        t = n.tense
        settings = [f"{key} = {quoted(str(value))}" for key, value in self.settings.items()]
        with_settings = f" (with {joined(settings)})" if settings else ""
        return (
            f"A note under each recommended {n.item} {t.is_} written for the participant by the "
            f"study's own function {self.function}{with_settings}, which {t.can} read their "
            f"responses so far. Each note {t.is_} stored as shown."
        )

    def problems(self, study: Study, key: str) -> Iterator[Finding]:
        """Check that the function loads. `key` is the note's in the language files."""
        try:
            load_plugin(self.function, study.folder)
        except InputError as error:
            yield f"note.{FROM}", str(error.located_in(study.folder.resolve()))
        for name, value in self.settings.items():
            if isinstance(value, dict) and "answer" in value:
                cure = "Read it from `profile.answers` in the function."
                yield f"note.{name}", f"A note's setting cannot be an answer. {cure}"
        for language, texts in study.texts.items():
            if texts.entries.get(key):
                cause = (
                    f"A plug-in writes this note, so nobody sees `{key}` of texts/{language}.toml"
                )
                yield "note", f"{cause}. Remove that text."

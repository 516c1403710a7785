"""Which version of a study each participant met, page by page."""

from collections.abc import Sequence

import pandas as pd

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.versions.changes import Change, VersionComparison
from recommender_core.analysis.versions.matching import Match, Version
from recommender_core.experiment.description import Description
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.plan.timeline import step_and_repeat
from recommender_core.experiment.records import OTHER_VERSION

_VERSION = ["study_fingerprint", "model_fingerprint"]


class History:
    """Of the people in `export` who took part in this mode. A version goes by its fingerprint."""

    def __init__(self, export: Export, last: Description, mode: str) -> None:
        self._export, self._mode = export, mode
        self.last = Version(last, mode)
        self.fingerprint = last.study_fingerprint
        # A study keeps its fingerprint when it gets its model, and so turns into an experiment.
        described = sorted(export.descriptions, key=lambda each: each.mode == mode)
        self._descriptions = {d.study_fingerprint: d for d in described if mode in d.plan.modes}
        people = export.participants[export.participants["mode"] == mode]
        noted = export.events[export.events["event"] == OTHER_VERSION]
        noted = noted[noted["participant"].isin(people["participant"])]
        self._of_pages = noted.drop_duplicates(["participant", "at"])[["participant", "at", "term"]]
        self._of_people = people.set_index("participant")["study_fingerprint"].copy()
        midway = people[
            (people["study_changed"] == 1) & ~people["participant"].isin(noted["participant"])
        ]
        guessed = self._finished_under(midway)
        self._of_people.update(pd.Series(guessed, dtype=object))
        self.guessed = set(guessed)
        """The codes of those who met two versions, and whose pages do not say which was which."""
        met = dict.fromkeys([*self._of_people, *self._of_pages["term"]])
        self.matches = {
            version: Match(Version(self._descriptions[version], mode), self.last)
            for version in sorted(met)
            if version != self.fingerprint and version in self._descriptions
        }
        """For each other version that somebody met."""

    def changes(
        self, measures: Sequence[Measure], *, with_conditions: bool
    ) -> dict[str, list[Change]]:
        """By version: how it differs from the last one, whose measures these are."""
        return {
            version: VersionComparison(match, measures).changes(with_conditions=with_conditions)
            for version, match in self.matches.items()
        }

    def hypotheses_of(self, version: Description) -> tuple[Hypothesis, ...]:
        """Under the last version's names, since renaming a step changes no hypothesis."""
        match = self.matches.get(version.study_fingerprint)
        declared = version.plan.hypotheses
        return tuple(map(match.renamed, declared)) if match else declared

    def people_who_met(self, version: str) -> set[str]:
        pages = self._of_pages
        began = self._of_people.index[self._of_people == version]
        return {*began, *pages["participant"][pages["term"] == version]}

    def _finished_under(self, midway: pd.DataFrame) -> dict[str, str]:
        """Release 0.2.0 noted only that the study changed under someone. They finished under the
        next version that has all their steps, which may be the same study with another model.
        """
        if midway.empty:
            return {}
        began = self._export.participants.groupby(_VERSION)["arrived_at"].min()
        known = [
            (d.study_fingerprint, d.model_fingerprint or "") for d in self._export.descriptions
        ]
        order = sorted(known, key=lambda version: began.get(version, "never"))
        steps = {
            version: Version(each, self._mode).steps for version, each in self._descriptions.items()
        }
        steps_met = self._export.events.groupby("participant")["step"].unique()
        found = {}
        for code, study, model in midway[["participant", *_VERSION]].itertuples(index=False):
            own = {step_and_repeat(step)[0] for step in steps_met.get(code, ())}
            later = order[order.index((study, model)) + 1 :] if (study, model) in order else []
            fitting = (version for version, _ in later if own.issubset(steps.get(version, ())))
            if (version := next(fitting, study)) != study:
                found[code] = version
        return found

    def versions_of(self, rows: pd.DataFrame) -> pd.Series:
        """Return the version under which each row was stored. All rows of a page share its time."""
        if not self.matches:
            return pd.Series(self.fingerprint, rows.index, dtype=object)
        of_page = rows[["participant", "at"]].merge(self._of_pages, how="left")["term"]
        versions = of_page.set_axis(rows.index).fillna(rows["participant"].map(self._of_people))
        return versions.where(versions.isin(list(self.matches)), self.fingerprint).astype(object)

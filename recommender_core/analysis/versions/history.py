"""Find out which version of a study each participant met, page by page."""

from collections.abc import Sequence

import pandas as pd

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.versions.changes import Change, VersionComparison
from recommender_core.analysis.versions.matching import Match, Version
from recommender_core.experiment.description import Description
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import Block, Measure
from recommender_core.experiment.records import OTHER_VERSION
from recommender_core.migrations import guess_final_versions


class History:
    """A History knows the versions that the people of a pilot or an experiment met.

    A version goes by its fingerprint.
    """

    def __init__(self, export: Export, last: Description, mode: str) -> None:
        self.last = Version(last, mode)
        self.fingerprint = last.study_fingerprint
        people = export.participants[export.participants["mode"] == mode]

        # The server notes an event for each page that is sent under another version than the first.
        noted = export.events[export.events["event"] == OTHER_VERSION]
        noted = noted[noted["participant"].isin(people["participant"])]
        noted = noted.drop_duplicates(["participant", "at"])
        self._page_versions = noted[["participant", "at", "term"]]
        self._person_versions = people.set_index("participant")["study_fingerprint"].copy()
        guesses = guess_final_versions(
            export.participants, export.events, export.descriptions, mode
        )
        self._person_versions.update(pd.Series(guesses, dtype=object))
        self.guessed = set(guesses)
        """These participants met two versions, and their pages do not say which was which."""

        # A study keeps its fingerprint when it gets its model, and so turns into an experiment.
        # Of two descriptions with one fingerprint, the one in this mode comes last, and wins.
        ordered = sorted(export.descriptions, key=lambda each: each.mode == mode)
        descriptions = {each.study_fingerprint: each for each in ordered if mode in each.plan.modes}
        met = {*self._person_versions, *self._page_versions["term"]}
        self.matches = {
            version: Match(Version(descriptions[version], mode), self.last)
            for version in sorted(met & descriptions.keys() - {self.fingerprint})
        }
        """This pairs each other version that somebody met with the last one."""

    def changes(
        self, measures: Sequence[Measure], *, with_conditions: bool
    ) -> dict[str, list[Change]]:
        """Return how each other version differs from the last one, which has these `measures`."""
        return {
            version: VersionComparison(match, measures).changes(with_conditions=with_conditions)
            for version, match in self.matches.items()
        }

    def hypotheses_of(self, version: Description) -> tuple[Hypothesis, ...]:
        """Return a version's hypotheses in the last version's names: renaming changes no claim."""
        match = self.matches.get(version.study_fingerprint)
        declared = version.plan.hypotheses
        return tuple(map(match.renamed_hypothesis, declared)) if match else declared

    def blocks_by_version(self) -> dict[str, dict[str, Block]]:
        """Return each version's blocks, by the names that their steps have in the last version."""
        blocks = {self.fingerprint: self.last.blocks}
        for version, match in self.matches.items():
            kept = match.other.blocks.keys() & match.steps.keys()
            blocks[version] = {match.steps[step]: match.other.blocks[step] for step in kept}
        return blocks

    def people_who_met(self, version: str) -> set[str]:
        """Return the codes of those who began under this version or sent a page under it."""
        pages = self._page_versions
        began = self._person_versions.index[self._person_versions == version]
        return {*began, *pages["participant"][pages["term"] == version]}

    def first_versions_of(self, rows: pd.DataFrame) -> pd.Series:
        """Return the version under which each row's participant began."""
        return self._known(rows["participant"].map(self._person_versions))

    def versions_of(self, rows: pd.DataFrame) -> pd.Series:
        """Return the version under which each row was stored. All rows of a page share its time."""
        if not self.matches:
            return pd.Series(self.fingerprint, rows.index, dtype=object)
        versions = self.first_versions_of(rows)
        if len(self._page_versions):
            of_page = rows[["participant", "at"]].merge(self._page_versions, how="left")["term"]
            versions = of_page.set_axis(rows.index).fillna(versions)
        return self._known(versions)

    def _known(self, versions: pd.Series) -> pd.Series:
        """Put the last version in the place of any that the export does not describe."""
        versions = versions.astype(object)
        return versions.where(versions.isin(list(self.matches)), self.fingerprint)

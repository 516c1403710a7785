"""StepSettings is the base of what a study writes for one step.

A step's settings, with the plan, are enough to say what the step asks, needs and shows. So an
analysis reads these, and builds no screen. Each type's subclass stands at the top of its screen's
module, and `step_types.settings_types` finds it.
"""

from typing import ClassVar, NamedTuple

from recommender_core.experiment.narrator import Facts, Narrator
from recommender_core.experiment.plan.plan import Plan
from recommender_core.files.settings import Settings

EXIT = "exit"
"""The name of the last page. No study declares it as a step, because it always comes last."""


class Ask(NamedTuple):
    """An Ask says that a step asks a questionnaire, either once or under each item."""

    questionnaire: str
    per_item: bool = False
    is_control: bool = False
    """Whether it stands beside a list, which is redrawn each time that an answer changes."""


class Activity(NamedTuple):
    """An Activity says what people do in a type of step in any condition: they `verb` a `noun`."""

    verb: str
    noun: str


class StepSettings(Settings):
    """A subclass has a field for each setting, whose docstring the JSON Schema shows to users."""

    follows_factor: ClassVar[tuple[str, ...]] = ()
    """The settings that, when left out, take the level of the factor of the same name."""
    exits: ClassVar[tuple[str, ...]] = ()
    """The statuses with which the step may end the study, besides screening out by an answer."""
    activity: ClassVar[Activity]
    """What people do here, for a description of a step whose task differs by condition."""

    @property
    def asks(self) -> list[Ask]:
        """The questionnaires that the step asks, in the order shown."""
        return []

    @property
    def provides(self) -> tuple[str, ...]:
        """What the step learns of a person for the recommenders: "choices", "ratings", "likes"."""
        return ()

    @property
    def disclosures(self) -> list[str]:
        """The keys of the texts that the debrief owes to whoever met this step."""
        return []

    def recommenders(self, plan: Plan) -> list[str]:
        """Return the recommenders whose output the step shows."""
        return []

    def needs(self, plan: Plan) -> frozenset[str]:
        """Return the models that the step uses, and what must come before it.

        That is either what an earlier step `provides`, or one step by name, as in "step offer".
        """
        return frozenset()

    def describe(self, n: Narrator) -> Facts:
        """Say what a participant does here, for a paper or an ethics board.

        Every setting that changes what people see or do must change one of the facts.
        """
        raise NotImplementedError

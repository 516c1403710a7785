"""The last page: the debrief or another ending, and the way back to the panel."""

from collections.abc import Mapping
from typing import Any

from recommender_core.experiment.content.texts import worded
from recommender_core.experiment.records import COMPLETED, PILOT
from recommender_core.experiment.screens.contract import OwnText, Screen, StepContext
from recommender_core.experiment.screens.debrief.passages import (
    PASSAGE_TEXTS,
    Draws,
    finishers_debrief,
    leavers_debrief,
    recommender_key,
    steps_met,
)
from recommender_core.experiment.screens.debrief.way_back import (
    PANEL_TEXTS,
    PROLIFIC_TEXTS,
    way_back_view,
)
from recommender_core.experiment.screens.recommendations.comparative import LETTERS
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.experiment.screens.turn import Turn
from recommender_core.files.settings import Settings

EXIT = "exit"


class ExitScreen(Screen[Settings]):
    """No step names it: it always comes last."""

    host = "debrief/End"
    defaults = {
        "debrief.title": worded("Thank you for taking part", "Vielen Dank für Ihre Teilnahme"),
        "debrief.body": worded(
            "Your answers are saved.\n\nIf you have questions, or now wish to withdraw your data, "
            "please contact [PLACEHOLDER: the researchers' contact details].\n\n"
            "## What this study was about\n\n"
            "[PLACEHOLDER: what the study tests, and what participants were not told before.]",
            "Ihre Antworten sind gespeichert.\n\nWenn Sie Fragen haben oder Ihre Daten nun "
            "zurückziehen möchten, wenden Sie sich bitte an [PLACEHOLDER: Kontaktdaten des "
            "Studienteams].\n\n## Worum es in dieser Studie ging\n\n"
            "[PLACEHOLDER: was die Studie prüft und was den Teilnehmenden vorher nicht gesagt "
            "wurde.]",
        ),
        "debrief.lists.title": worded("Which list was which", "Welche Liste welche war"),
        "debrief.lists.side": worded("List {letter}", "Liste {letter}"),
        "debrief.lists.turn": worded(
            "Recommendations {number} of {count}", "Empfehlungen {number} von {count}"
        ),
        "debrief.pilot": worded(
            "Your answers are saved. Together with those of other participants, they will be used "
            "to train a recommender system for a later study.",
            "Ihre Antworten sind gespeichert. Zusammen mit denen anderer Teilnehmender dienen sie "
            "dazu, ein Empfehlungssystem für eine spätere Studie zu trainieren.",
        ),
        "exit.title": worded("Thank you for your time", "Vielen Dank für Ihre Zeit"),
        "exit.no_consent": worded(
            "You have chosen not to take part, which is perfectly fine.",
            "Sie haben sich gegen die Teilnahme entschieden, und das ist völlig in Ordnung.",
        ),
        "exit.failed_comprehension": worded(
            "The check of the instructions was not answered as asked, so the study ends here. It "
            "cannot be repeated.",
            "Die Kontrolle der Anleitung wurde nicht wie erbeten beantwortet, deshalb endet die "
            "Studie hier. Sie lässt sich nicht wiederholen.",
        ),
        "exit.screened_out": worded(
            "Your answers show that this study is not meant for you, so it ends here.",
            "Nach Ihren Angaben gehören Sie nicht zur Zielgruppe dieser Studie, deshalb endet sie "
            "hier.",
        ),
        "exit.ended": worded(
            "The study has ended for you, and nothing is left to answer. If you have questions "
            "about it, please contact the researchers.",
            "Die Studie ist für Sie beendet, und Sie müssen nichts mehr beantworten. Bei Fragen "
            "wenden Sie sich bitte an das Studienteam.",
        ),
        "exit.close": worded(
            "You can now close this page. If you have questions, for example about payment, "
            "please contact the researchers.",
            "Sie können diese Seite jetzt schließen. Bei Fragen, etwa zur Bezahlung, wenden Sie "
            "sich bitte an das Studienteam.",
        ),
        **PASSAGE_TEXTS,
        **PROLIFIC_TEXTS,
        **PANEL_TEXTS,
    }

    def __init__(self, sequence: Sequence) -> None:
        super().__init__(Settings(), StepContext(sequence.plan, EXIT))
        self.sequence = sequence

    def own_texts(self, written: Mapping[str, Any]) -> dict[str, OwnText]:
        arms = {recommender_key(n): spec.debrief for n, spec in self.plan.recommenders.items()}
        texts = {key: OwnText(key, wording, gaps=()) for key, wording in arms.items()}
        for passage in self.plan.debrief:
            key = f"debrief.{passage.name}"
            texts[key] = OwnText(key, passage.text, required=True, gaps=())
        return texts

    def view(self, turn: Turn) -> dict[str, Any]:
        person, texts = turn.run.person, turn.texts
        passages = [key for key in self._passages(turn) if key in texts and texts.text(key)]
        lists = [(name, key) for name, key in self._lists_by_name(turn) if key in passages]
        told_by_list = {key for _, key in lists}
        return {
            "title": "debrief.title" if person.status == COMPLETED else "exit.title",
            "passages": [key for key in passages if key not in told_by_list],
            "lists": lists,
            **way_back_view(turn.run, texts),
        }

    def _passages(self, turn: Turn) -> list[str]:
        run, status = turn.run, turn.run.person.status
        draws = Draws(recommenders=run.memory.recommenders_met, anchors=run.memory.anchors_dealt)
        if status == COMPLETED and run.person.mode == PILOT:
            return ["debrief.pilot"]
        if status == COMPLETED:
            return finishers_debrief(self.sequence, turn.texts, run.cell, draws)
        passages = [f"exit.{status}"]
        if last_step := run.memory.last_step:
            passages += leavers_debrief(self.sequence, turn.texts, run.cell, last_step, draws)
        return passages

    def _lists_by_name(self, turn: Turn) -> list[tuple[str, str]]:
        """For each recommender, what its lists were called and the key of its passage.

        Someone who met one recommender needs no names. Nor are any given if the record of the
        lists does not match the person's steps, since a wrong name would be worse than none.
        """
        run, texts = turn.run, turn.texts
        if len(run.memory.recommenders_met) < 2:
            return []
        met = steps_met(self.sequence, run.cell, run.memory.last_step)
        if [step.placed.name for step in met if step.screen.recommenders] != list(
            run.memory.lists_met
        ):
            return []
        count = len(run.memory.lists_met)
        names: dict[str, list[str]] = {}
        for number, on_one_page in enumerate(run.memory.lists_met.values(), start=1):
            for letter, recommender in zip(LETTERS, on_one_page, strict=False):
                parts = []
                if count > 1:
                    parts.append(texts.text("debrief.lists.turn", number=number, count=count))
                if len(on_one_page) > 1:
                    parts.append(texts.text("debrief.lists.side", letter=letter))
                names.setdefault(recommender, []).append(": ".join(parts))
        return [("; ".join(found), recommender_key(name)) for name, found in names.items()]

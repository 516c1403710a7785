"""Show the last page: the debrief or another ending, and the way back to the panel."""

from collections.abc import Mapping
from typing import Any

from recommender_core.experiment.content.texts import Texts, bilingual
from recommender_core.experiment.records import COMPLETED, PILOT
from recommender_core.experiment.screens.parts.debrief_passages import (
    PASSAGE_TEXTS,
    Draws,
    finishers_debrief,
    leavers_debrief,
    passage_key,
    recommender_key,
    steps_met,
)
from recommender_core.experiment.screens.parts.way_back import (
    PANEL_TEXTS,
    PROLIFIC_TEXTS,
    way_back_view,
)
from recommender_core.experiment.screens.recommendations.compare import LETTERS
from recommender_core.experiment.screens.recommendations.item_list import ListScreen
from recommender_core.experiment.screens.screen import OwnText, Screen, StepContext
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.experiment.steps import EXIT, StepSettings


class ExitScreen(Screen[StepSettings]):
    """The ExitScreen always comes last. No step names it, and it accepts no submission."""

    host = "debrief/End"
    defaults = {
        "debrief.title": bilingual("Thank you for taking part", "Vielen Dank für Ihre Teilnahme"),
        "debrief.body": bilingual(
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
        "debrief.lists.title": bilingual("Which list was which", "Welche Liste welche war"),
        "debrief.lists.side": bilingual("List {letter}", "Liste {letter}"),
        "debrief.lists.turn": bilingual(
            "Recommendations {number} of {count}", "Empfehlungen {number} von {count}"
        ),
        "debrief.pilot": bilingual(
            "Your answers are saved. Together with those of other participants, they will be used "
            "to train a recommender system for a later study.",
            "Ihre Antworten sind gespeichert. Zusammen mit denen anderer Teilnehmender dienen sie "
            "dazu, ein Empfehlungssystem für eine spätere Studie zu trainieren.",
        ),
        "exit.title": bilingual("Thank you for your time", "Vielen Dank für Ihre Zeit"),
        "exit.no_consent": bilingual(
            "You have chosen not to take part, which is perfectly fine.",
            "Sie haben sich gegen die Teilnahme entschieden, und das ist völlig in Ordnung.",
        ),
        "exit.failed_comprehension": bilingual(
            "The check of the instructions was not answered as asked, so the study ends here. It "
            "cannot be repeated.",
            "Die Kontrolle der Anleitung wurde nicht wie erbeten beantwortet, deshalb endet die "
            "Studie hier. Sie lässt sich nicht wiederholen.",
        ),
        "exit.screened_out": bilingual(
            "Your answers show that this study is not meant for you, so it ends here.",
            "Nach Ihren Angaben gehören Sie nicht zur Zielgruppe dieser Studie, deshalb endet sie "
            "hier.",
        ),
        "exit.ended": bilingual(
            "The study has ended for you, and nothing is left to answer. If you have questions "
            "about it, please contact the researchers.",
            "Die Studie ist für Sie beendet, und Sie müssen nichts mehr beantworten. Bei Fragen "
            "wenden Sie sich bitte an das Studienteam.",
        ),
        "exit.close": bilingual(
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
        super().__init__(StepSettings(), StepContext(sequence.plan, EXIT))
        self.sequence = sequence

    def own_texts(self, written: Mapping[str, Any]) -> dict[str, OwnText]:
        """Return the passages that the study words: those on its recommenders, and its own."""
        texts = {}
        for name, recommender in self.plan.recommenders.items():
            key = recommender_key(name)
            texts[key] = OwnText(key, recommender.debrief, gaps=())
        for passage in self.plan.debrief:
            key = passage_key(passage)
            texts[key] = OwnText(key, passage.text, required=True, gaps=())
        return texts

    def view(self, visit: PageVisit) -> dict[str, Any]:
        """Return the passages' keys. One that describes a named list stands under that name."""
        person, texts = visit.run.person, visit.texts
        passages = [key for key in self._passages(visit) if key in texts and texts.text(key)]
        lists = [(name, key) for name, key in self._named_lists(visit) if key in passages]
        under_a_name = {key for _, key in lists}
        return {
            "title": "debrief.title" if person.status == COMPLETED else "exit.title",
            "passages": [key for key in passages if key not in under_a_name],
            "lists": lists,
            **way_back_view(visit.run, texts),
        }

    def _passages(self, visit: PageVisit) -> list[str]:
        """Return the keys of all passages that are true of this participant."""
        person, memory = visit.run.person, visit.run.memory
        draws = Draws(
            recommenders=memory.recommenders_met,
            anchors=memory.anchors_dealt,
            branches_taken=memory.branches_taken,
            answers=memory.answers,
        )
        if person.status == COMPLETED and person.mode == PILOT:
            return ["debrief.pilot"]
        if person.status == COMPLETED:
            return finishers_debrief(self.sequence, visit.texts, memory.cell, draws)
        passages = [f"exit.{person.status}"]
        if memory.last_step:
            passages += leavers_debrief(
                self.sequence, visit.texts, memory.cell, memory.last_step, draws
            )
        return passages

    def _named_lists(self, visit: PageVisit) -> list[tuple[str, str]]:
        """Return, for each recommender, what its lists were called and the key of its passage.

        Someone who met one recommender needs no names. Nor are any given if the record of the
        lists does not match the person's steps, since a wrong name would be worse than none.
        """
        memory, texts = visit.run.memory, visit.texts
        if len(memory.recommenders_met) < 2:
            return []
        met = steps_met(self.sequence, memory.cell, memory.last_step, memory.branches_taken)
        with_lists = [step for step in met if step.screen.recommenders]
        if [step.placed.name for step in with_lists] != list(memory.lists_met):
            return []
        names: dict[str, list[str]] = {}
        # A page that has counted itself is called the same here, unless that would name two pages.
        counters = [
            self.sequence.counter_of(placed, screen, memory.cell, texts)
            for placed, screen in with_lists
        ]
        is_ambiguous = any(page and counters.count(page) > 1 for page in counters)
        for number, (placed, screen) in enumerate(with_lists, start=1):
            page = "" if is_ambiguous else counters[number - 1]
            if not page and len(with_lists) > 1:
                page = texts.text("debrief.lists.turn", number=number, count=len(with_lists))
            for recommender, part in _parts_of_page(screen, memory.lists_met[placed.name], texts):
                names.setdefault(recommender, []).append(": ".join(filter(None, (page, part))))
        return [("; ".join(found), recommender_key(name)) for name, found in names.items()]


def _parts_of_page(screen: Screen[Any], met: list[str], texts: Texts) -> list[tuple[str, str]]:
    """Return each recommender that was `met` on a page, with the name of its list or shelf."""
    if len(met) == 1:
        return [(met[0], "")]
    if isinstance(screen, ListScreen):
        return [
            (name, texts.text(screen.shelf_title_key(number)))
            for number, (names, _) in enumerate(screen.shelf_sources, start=1)
            for name in names
            if name in met
        ]
    sides = zip(met, LETTERS, strict=False)
    return [(name, texts.text("debrief.lists.side", letter=letter)) for name, letter in sides]

"""Describe the study and its handling of data, and ask for consent."""

from typing import Any

from recommender_core.experiment.content.texts import bilingual
from recommender_core.experiment.narrator import TASK, Facts, Narrator
from recommender_core.experiment.records import NO_CONSENT, Row
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.parts.viewing import logs_actions, records_viewing
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.experiment.steps import Activity, StepSettings
from recommender_core.files.settings import Wording


class ConsentSettings(StepSettings):
    """These are the settings of a `consent` step."""

    title: Wording = {}
    text: Wording = {}
    """This text replaces the default, `consent.body`."""

    exits = (NO_CONSENT,)
    activity = Activity("see", "consent form")

    def describe(self, n: Narrator) -> Facts:
        return {TASK: f"{n.tense.give} informed consent"}


class ConsentScreen(Screen[ConsentSettings]):
    """A ConsentScreen asks one question, and ends the study for whoever answers no."""

    type = "consent"
    settings_model = ConsentSettings
    host = "consent/Welcome"
    text_settings = {"title": "consent.title", "text": "consent.body"}
    defaults = {
        "consent.title": bilingual("Welcome", "Willkommen"),
        "consent.experiment": bilingual(
            "This study is about how people experience recommendations.",
            "In dieser Studie geht es darum, wie Menschen Empfehlungen erleben.",
        ),
        "consent.pilot": bilingual(
            "This study is about what people prefer. The answers will be used to train a "
            "recommender system.",
            "In dieser Studie geht es darum, was Menschen bevorzugen. Mit den Antworten wird ein "
            "Empfehlungssystem trainiert.",
        ),
        "consent.body": bilingual(
            "Taking part is voluntary, and you must be at least 18. You can stop at any time by "
            "closing the page. Some details of the study can only be explained at its end.\n\n"
            "## Your data\n\n"
            "We store your answers, how long they took, and the participant ID in your link. We "
            "do not ask for your name. The ID serves to pay you and to prevent repeated "
            "participation; it is left out of all that we publish or share. Your browser keeps "
            "unsent answers until you finish, so that a reload loses nothing.\n\n"
            "[PLACEHOLDER: how long the study takes, who is responsible for it, how to reach them "
            "and their data protection officer, how long data are kept, how to withdraw consent, "
            "and the ethics approval.]",
            "Die Teilnahme ist freiwillig und ab 18 Jahren möglich. Sie können jederzeit aufhören, "
            "indem Sie die Seite schließen. Einige Einzelheiten der Studie können wir erst am Ende "
            "erklären.\n\n## Ihre Daten\n\n"
            "Wir speichern Ihre Antworten, die Antwortzeiten und die Teilnahme-ID aus Ihrem Link. "
            "Nach Ihrem Namen fragen wir nicht. Die ID dient der Bezahlung und verhindert eine "
            "mehrfache Teilnahme; wir veröffentlichen sie nicht und geben sie nicht weiter. Ihr "
            "Browser merkt sich noch nicht abgeschickte Antworten bis zum Ende, damit beim "
            "Neuladen nichts verloren geht.\n\n"
            "[PLACEHOLDER: Dauer der Studie, verantwortliche Stelle, Kontakt und "
            "Datenschutzbeauftragte, Speicherdauer, Widerruf der Einwilligung und Ethikvotum.]",
        ),
        "consent.recorded": bilingual(
            "To judge the quality of the data, we also record for how long each page was in the "
            "background, and whether you pasted text and how many characters. We do not see what "
            "you do outside these pages, or what is on your clipboard.",
            "Um die Qualität der Daten zu beurteilen, erfassen wir außerdem, wie lange jede Seite "
            "im Hintergrund war und ob Sie Text eingefügt haben, samt Anzahl der Zeichen. Was Sie "
            "außerhalb dieser Seiten tun oder in der Zwischenablage haben, sehen wir nicht.",
        ),
        "consent.actions": bilingual(
            "Some pages store what you do at once, such as what you mark, adjust or type into a "
            "search box, even if you change it later or leave the study.",
            "Manche Seiten speichern sofort, was Sie tun, etwa was Sie markieren, einstellen oder "
            "in ein Suchfeld eingeben, auch wenn Sie es später ändern oder die Studie verlassen.",
        ),
        "consent.viewing": bilingual(
            "We also record which recommendations appear on your screen and for how long, and "
            "which of them you open.",
            "Wir erfassen außerdem, welche Empfehlungen wie lange auf Ihrem Bildschirm zu sehen "
            "sind und welche davon Sie öffnen.",
        ),
        "consent.question": bilingual("Do you agree to take part?", "Möchten Sie teilnehmen?"),
        "consent.agree": bilingual(
            "Yes. I have read the information above and agree to take part.",
            "Ja. Ich habe die Informationen gelesen und willige in die Teilnahme ein.",
        ),
        "consent.decline": bilingual(
            "No, I do not want to take part.", "Nein, ich möchte nicht teilnehmen."
        ),
    }

    def prepare(self, visit: PageVisit) -> None:
        """Note what this person is told, so that a later edit records nothing behind their back."""
        visit.run.memory.told_of_recording = self.plan.quality.record
        visit.run.memory.told_of_viewing = records_viewing(self.plan)

    def view(self, visit: PageVisit) -> dict[str, Any]:
        is_told = {
            "consent.actions": logs_actions(self.plan),
            "consent.viewing": records_viewing(self.plan),
            "consent.recorded": self.plan.quality.record,
        }
        recording = [key for key in is_told if is_told[key]]
        return {"mode": visit.run.person.mode, "texts_on_recording": recording}

    def accept(self, visit: PageVisit, form: Form) -> list[Row]:
        answer = form.one_of("consent", ("yes", "no"))
        form.check()
        if answer == "no":
            visit.run.person.status = NO_CONSENT
        return []

    def simulate(self, visit: PageVisit, respondent: Respondent) -> dict[str, str]:
        return {"consent": "yes" if respondent.consents() else "no"}

"""Create a project with a study of each design, and a phone user who gets through any of them."""

from recommender_core.files.project import create_project
from recommender_core.study.creating import create_study
from recommender_core.study.folders import design_folders
from tests.support.browsing import TouchUser

DESIGNS = design_folders()
RIGHT_ANSWERS = {"example_1": 1, "example_2": 2}
"""These options are the right answers to the questions on how a price is drawn."""


def project_of_designs(folder):
    create_project(folder)
    for name, design in DESIGNS.items():
        create_study(folder / "studies" / name, design)
    return folder


class Shopper(TouchUser):
    """A Shopper is a phone user who also passes the quiz on prices, listens and states prices."""

    def index_to_pick(self, question):
        if question.field in RIGHT_ANSWERS:
            return RIGHT_ANSWERS[question.field]
        return super().index_to_pick(question)

    def complete_page(self):
        for card in self.page.locator(".card:has(.amount)").all():
            card.locator("audio").evaluate("audio => audio.play()")
            card.get_by_text("Played long enough").wait_for()
            card.locator(".amount input").fill("0.40")
        super().complete_page()

"""A study in the making, and the dice that shape it."""

import copy
import random

import tomlkit

from recommender_core.errors import Objection
from recommender_core.study.loading import inspect_study

ATTEMPTS = 12
NAMES = """
    order step item value person diversity popularity utility na nan null none level factor index
    name type count size text title label payoff group cell seconds price picked rating list repeat
    position measure question option answer outcome estimate p n d t sd mean all intercept weight
    anchor condition status language mode class if function true share total source score id x
    trust ease variety style
""".split()  # noqa: SIM905
"""Legal names. Most also mean something to pandas, R, oTree or recstudy's own tables."""
OPTIONS = """
    0 1 2 10 007 1e3 na nan null none inf true false yes no all a b value order control other
    short long a_b
""".split()  # noqa: SIM905
"""Legal names of levels, answers and recommenders. Many read as a number or as a missing value."""
WORDS = [
    "Some plain words",
    'Tom & Jerry\'s <b>"best"</b>',
    "=1+1, or 50 % of $5 #1_a",
    "Größe für Élise",
    "NA",
    "7",
]
LANGUAGES = [["en"], ["en"], ["de"], ["en", "de"], ["de", "en-us"], ["fr", "en"]]
SCALES = [(1, 5, 0.5), (1, 5, 1), (0, 10, 1), (1, 7, 1)]
"""Of ratings: the minimum, the maximum and the step."""


class Draft:
    def __init__(self, folder, seed):
        self.folder, self.dice = folder, random.Random(seed)
        self.languages, self.scale = self.pick(LANGUAGES), self.pick(SCALES)
        self.settings = {
            "format": 2,
            "title": self.pick(WORDS),
            "languages": self.languages,
            "steps": [{"type": "consent"}, {"type": "assign"}],
        }
        self.files = {f"texts/{language}.toml": "" for language in self.languages}
        """The other files, as text or bytes, by their path in the folder."""
        self.questionnaires = {}
        """Each one's content, by name."""
        self.items, self.has_sound = [], False
        self.open_factors = {}
        """The levels of the factors on which the step that is being drawn may depend."""
        self.study = None
        """As loaded after the last addition, without models."""
        self._written = {}

    # Chance.

    def chance(self, probability):
        return self.dice.random() < probability

    def number(self, lowest, highest):
        return self.dice.randint(lowest, highest)

    def pick(self, options):
        return self.dice.choice(list(options))

    def some(self, options, fewest, most):
        options = list(options)
        return self.dice.sample(options, min(self.number(fewest, most), len(options)))

    def perhaps(self, **settings):
        """Each setting or not, so that defaults are tried too."""
        return {key: value for key, value in settings.items() if self.chance(0.4)}

    def name(self):
        """One that no questionnaire, question or factor has. A step may have it too."""
        questions = [q["name"] for each in self.questionnaires.values() for q in each["questions"]]
        taken = {*self.questionnaires, *questions, *self.settings.get("factors", {})}
        free = [name for name in NAMES if name not in taken]
        return self.pick(free) if free else f"name_{len(taken)}"

    def words(self, ending=""):
        """A text in each of the study's languages."""
        return self.in_each_language(self.pick(WORDS) + ending)

    def in_each_language(self, text):
        return text if len(self.languages) == 1 else dict.fromkeys(self.languages, text)

    def one_of(self, *values):
        """One of these values, or at times one for each level of a factor."""
        if not self.open_factors or self.chance(0.7):
            return self.pick(values)
        factor = self.pick(self.open_factors)
        values = self.dice.sample(values, len(values))
        levels = enumerate(self.open_factors[factor])
        return {"by": factor} | {level: values[place % len(values)] for place, level in levels}

    # What it has so far.

    @property
    def recommenders(self):
        return list(self.settings.get("recommenders", {}))

    @property
    def between_factors(self):
        factors = self.settings.get("factors", {})
        return {name: levels for name, levels in factors.items() if isinstance(levels, list)}

    def steps_of_type(self, *types):
        steps = (step for part in self.settings["steps"] for step in part.get("steps", [part]))
        return [step for step in steps if step["type"] in types]

    # Growing.

    def add(self, addition, *arguments, chance=1):
        """Calls `addition(draft, ...)` until `check` accepts the result, or else gives up."""
        for _ in range(ATTEMPTS if self.chance(chance) else 0):
            before = copy.deepcopy((self.settings, self.questionnaires, self.files))
            addition(self, *arguments)
            self.write()
            study, problems, warnings = inspect_study(self.folder, with_model=False)
            if not problems and not any(isinstance(warning, Objection) for warning in warnings):
                self.study = study
                return
            self.settings, self.questionnaires, self.files = before
        self.write()

    def write(self):
        tables = {f"questionnaires/{name}.toml": each for name, each in self.questionnaires.items()}
        wanted = self.files | tables | {"study.toml": self.settings}
        for path in self._written.keys() - wanted.keys():
            (self.folder / path).unlink()
        for path, content in wanted.items():
            if self._written.get(path) != content:
                content = tomlkit.dumps(content) if isinstance(content, dict) else content
                (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / path).write_bytes(
                    content.encode() if isinstance(content, str) else content
                )
        self._written = copy.deepcopy(wanted)

"""Hold a random study while it grows, and make the random draws that shape it."""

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
    trust ease variety style round likes liked length ticked searches correct shown
""".split()  # noqa: SIM905
"""These names are legal. Most also mean something to pandas, R, oTree or recstudy's tables."""
OPTIONS = """
    0 1 2 10 007 1e3 na nan null none inf true false yes no all a b value order control other
    short long a_b
""".split()  # noqa: SIM905
"""Levels, answers and recommenders may have these names. Many read as a number or as missing."""
WORDS = [
    "Some plain words",
    'Tom & Jerry\'s `<b>"best"</b>`',
    "=1+1, or 50 % of $5 #1_a",
    "Größe für Élise",
    "NA",
    "7",
]
LANGUAGES = [["en"], ["en"], ["de"], ["en", "de"], ["de", "en-us"], ["fr", "en"]]
SCALES = [(1, 5, 0.5), (1, 5, 1), (0, 10, 1), (1, 7, 1)]
"""Each rating scale has a minimum, a maximum and a step."""


class Draft:
    """A Draft holds a study's settings and files, and keeps only additions that `check` accepts."""

    def __init__(self, folder, seed):
        self.folder = folder
        self.dice = random.Random(seed)
        self.languages = self.pick(LANGUAGES)
        self.scale = self.pick(SCALES)
        self.settings = {
            "format": 2,
            "title": self.pick(WORDS),
            "languages": self.languages,
            "steps": [{"type": "consent"}, {"type": "assign"}],
        }
        self.files = {f"texts/{language}.toml": "" for language in self.languages}
        """This holds the other files, as text or bytes, by their path in the folder."""
        self.questionnaires = {}
        """This holds each questionnaire's content, by its name."""
        self.asked_once = set()
        """Settings go by these questionnaires. No later step asks them again, or the tests would
        have to know in which order a block's repeats came."""
        self.items = []
        self.has_sound = False
        self.open_factors = {}
        """The step that is being drawn may depend on these factors, given with their levels."""
        self.study = None
        """This is the study as it was loaded after the last addition, without models."""
        self._written = {}

    # These methods make random draws.

    def chance(self, probability):
        return self.dice.random() < probability

    def number(self, lowest, highest):
        return self.dice.randint(lowest, highest)

    def pick(self, options):
        return self.dice.choice(list(options))

    def some(self, options, fewest, most):
        """Return a random sample of the options, of a random size from `fewest` to `most`."""
        options = list(options)
        return self.dice.sample(options, min(self.number(fewest, most), len(options)))

    def perhaps(self, **settings):
        """Return a random part of the settings, so that the defaults are tried too."""
        return {key: value for key, value in settings.items() if self.chance(0.4)}

    def name(self):
        """Return a name that no questionnaire, question or factor has. A step may have it."""
        taken = {*self.questionnaires, *self.settings.get("factors", {})}
        for questionnaire in self.questionnaires.values():
            taken.update(question["name"] for question in questionnaire["questions"])
        free = [name for name in NAMES if name not in taken]
        return self.pick(free) if free else f"name_{len(taken)}"

    def step_name(self):
        """Return a name that no step of the study has so far."""
        taken = {step.get("name") for step in self.steps_of_type()}
        return self.pick(name for name in NAMES if name not in taken)

    def words(self, ending=""):
        """Return a random text in each of the study's languages."""
        return self.in_each_language(self.pick(WORDS) + ending)

    def in_each_language(self, text):
        return text if len(self.languages) == 1 else dict.fromkeys(self.languages, text)

    def one_of(self, *values):
        """Return one of these values, or at times a table with one for each level of a factor."""
        if not self.open_factors or self.chance(0.7):
            return self.pick(values)
        factor = self.pick(self.open_factors)
        values = self.dice.sample(values, len(values))
        levels = enumerate(self.open_factors[factor])
        return {"by": factor} | {level: values[place % len(values)] for place, level in levels}

    # These methods say what the study has so far.

    @property
    def recommenders(self):
        return list(self.settings.get("recommenders", {}))

    @property
    def between_factors(self):
        factors = self.settings.get("factors", {})
        return {name: levels for name, levels in factors.items() if isinstance(levels, list)}

    def steps_of_type(self, *types):
        """Return the steps of these types, or all steps, including those inside blocks."""
        steps = []
        for step_or_block in self.settings["steps"]:
            steps += step_or_block.get("steps", [step_or_block])
        return [step for step in steps if step["type"] in types or not types]

    # These methods make the study grow.

    def add(self, addition, *arguments, chance=1):
        """Call `addition(draft, ...)` until `check` accepts the result, or else give up.

        `chance` is the probability that the addition is tried at all.
        """
        attempts = ATTEMPTS if self.chance(chance) else 0
        for _ in range(attempts):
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
        """Bring the study's folder up to date, writing only the files that changed."""
        tables = {f"questionnaires/{name}.toml": each for name, each in self.questionnaires.items()}
        wanted = self.files | tables | {"study.toml": self.settings}
        for path in self._written.keys() - wanted.keys():
            (self.folder / path).unlink()
        for path, content in wanted.items():
            if self._written.get(path) == content:
                continue
            if isinstance(content, dict):
                content = tomlkit.dumps(content)
            if isinstance(content, str):
                content = content.encode()
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_bytes(content)
        self._written = copy.deepcopy(wanted)

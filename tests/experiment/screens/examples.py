"""One small study per use of a screen. A new screen adds its example here."""

import shutil
from typing import NamedTuple

from recommender_core.study import load_study
from tests.support.studies import ROOT

SECRETS = ("arm_alpha", "arm_beta", "level_one", "level_two", "thumb_down", "_artificial")
"""Names of conditions, which no page before the debrief may hold."""

CHOICE_ARMS = """
[recommenders]
arm_alpha = { type = "logit" }
arm_beta = { type = "popular" }

[factors]
recommender = ["arm_alpha", "arm_beta"]
"""
TWO_LEVELS = '[factors]\nvariant = ["level_one", "level_two"]'
CHOICES = '{ type = "choices", sets = 3 }'
RATINGS = '{ type = "ratings", initial = 4 }'

QUESTIONNAIRES = {
    "liking": """
score = "mean"
points = 5
labels = { en = ["Not at all", "Very much"], de = ["Gar nicht", "Sehr"] }
questions = [
  { name = "like", text = { en = "I like it.", de = "Es gefällt mir." } },
  { name = "suits", text = { en = "It suits me.", de = "Es passt zu mir." } },
]
""",
    "person": """
[[questions]]
name = "age"
type = "number"
minimum = 18
maximum = 99
text = { en = "Your age", de = "Ihr Alter" }

[[questions]]
name = "pet"
type = "choice"
text = { en = "Your pet", de = "Ihr Haustier" }
options = { cat = { en = "Cat", de = "Katze" }, dog = { en = "Dog", de = "Hund" } }
""",
    "rules": """
[[questions]]
name = "paid_for"
type = "choice"
text = { en = "What are you paid for?", de = "Wofür werden Sie bezahlt?" }
options.time = { en = "My time", de = "Meine Zeit" }
options.praise = { en = "Praise", de = "Lob" }
expected = "time"

[[questions]]
name = "lists"
type = "choice"
text = { en = "How many lists follow?", de = "Wie viele Listen folgen?" }
options = { one = { en = "One", de = "Eine" }, two = { en = "Two", de = "Zwei" } }
expected = "two"
""",
}
SAMPLES = ROOT / "tests" / "experiment" / "screens" / "samples"
"""A tone and a test pattern of three seconds, in several formats."""
OWN_PAGE = """
<!-- What level_one and level_two see. -->
<h2>{{ texts.heading }}</h2>
<video src="media/pattern.mp4"></video>
{{ item("i1") }}
<p><label>{{ "Alter" if language == "de" else "Age" }} <input type="number" name="age"></label></p>
<fieldset>
  <legend>{{ "Haustier" if language == "de" else "Pet" }}</legend>
  <label><input type="radio" name="pet" value="cat"> Cat</label>
  <label><input type="radio" name="pet" value="dog"> Dog</label>
</fieldset>
{{ question("suits") }}
"""


def with_media(audio="tone.mp3", video="pattern.mp4", videos=1):
    """Return the files for twelve items, of which the first have a video and the others a sound."""
    rows = ["item,title,description,audio,video,quality"]
    for number in range(1, 13):
        files = f",{video}" if number <= videos else f"{audio},"
        rows.append(f"i{number},Piece {number},A short piece,{files},{number}")
    usable = [name for name in (audio, video) if (SAMPLES / name).is_file()]
    media = {f"media/{name}": (SAMPLES / name).read_bytes() for name in usable}
    return {"items.csv": "\n".join(rows), "model.npz": None} | media


def with_cards():
    """Return the files for twelve items with covers, descriptions, genres and badges."""
    cover = (ROOT / "designs/common/images/f01.jpg").read_bytes()
    rows = ["item,title,description,image,genres,level_one,level_one_alt,quality"]
    for number in range(1, 13):
        genres = "Comedy|Drama" if number % 2 else "Drama"
        rows.append(f"i{number},Film {number},{'Words ' * 60},a.jpg,{genres},b.jpg,Sealed,{number}")
    files = {"items.csv": "\n".join(rows), "images/a.jpg": cover, "images/b.jpg": cover}
    return files | {"model.npz": None}


BY_QUALITY = '[recommenders]\nbest = { type = "column", column = "quality" }\n'
STEERED = """
[recommenders.arm_alpha]
type = "column"
column = "quality"
only = { genres = { answer = "wanted" } }
rerank = { type = "diversity", weight = { answer = "variety" } }
"""
TUNING = """
[[questions]]
name = "variety"
type = "slider"
minimum = 0
maximum = 1
step = 0.25
default = 0.5
text = { en = "Variety", de = "Vielfalt" }

[[questions]]
name = "wanted"
type = "multiple"
default = []
shuffle = true
text = { en = "Genres", de = "Genres" }
options = { comedy = { en = "Comedy", de = "Komödie" }, drama = { en = "Drama", de = "Drama" } }
"""
SOURCE = """
[[questions]]
name = "maker"
type = "choice"
shuffle = true
text = { en = "Who makes the list?", de = "Wer erstellt die Liste?" }
options.arm_alpha = { en = "A program", de = "Ein Programm" }
options.arm_beta = { en = "The crowd", de = "Die Menge" }
"""
"""The names of these options are secret too."""
RIGHT_BY_LEVEL = 'correct = { by = "variant", level_one = "arm_alpha", level_two = "arm_beta" }'
ASK_SOURCE = '{ type = "questions", ask = "source" }'
TWO_ARMS = CHOICE_ARMS.partition("[factors]")[0]
NOTES_PLUGIN = "def explain(profile, items, context):\n    return ['<b>Why</b>'] * len(items)"


class Example(NamedTuple):
    step: str
    """The step under test, as an inline table. It is named `tested`."""
    before: tuple[str, ...] = ()
    """The steps between assignment and it."""
    tables: str = ""
    catalogue: str = "courses"
    """The bundled study whose items and model it borrows."""
    files: dict[str, str | bytes | None] = {}
    """Further files, by their path in the study's folder. None removes one."""


EXAMPLES = {
    "questions": Example('type = "questions", ask = ["person", "liking"], shuffle = true'),
    "text": Example(
        'type = "text", terms.word = { text = "word", tooltip = "A unit of speech" }, '
        'text = { by = "variant", level_one = "One {word}.", level_two = "Another {word}." }',
        tables=TWO_LEVELS,
    ),
    "slider, multiple choice and test": Example(
        'type = "questions", ask = ["tuning", "source"], '
        'title = { by = "variant", level_one = "One", level_two = "Another" }',
        tables=TWO_LEVELS,
        files={
            "questionnaires/tuning.toml": TUNING,
            "questionnaires/source.toml": SOURCE + RIGHT_BY_LEVEL,
        },
    ),
    "text by an answer": Example(
        'type = "text", text = { by = "maker", arm_alpha = "One.", arm_beta = "Another." }',
        (ASK_SOURCE,),
        files={"questionnaires/source.toml": SOURCE},
    ),
    "quiz": Example('type = "quiz", ask = "rules", text = "You are paid for **your time**."'),
    "page": Example(
        'type = "page", template = "own.html", ask = ["person", "liking"], listen = 1, '
        'texts.heading = { by = "variant", level_one = "One", level_two = "Another" }',
        tables=TWO_LEVELS,
        files=with_media(videos=0) | {"pages/own.html": OWN_PAGE},
    ),
    "choices with media": Example('type = "choices", sets = 2, listen = 1', files=with_media()),
    "list with media": Example(
        'type = "list", length = 12, listen = 2', tables=BY_QUALITY, files=with_media()
    ),
    "practice": Example('type = "practice"'),
    "choices": Example('type = "choices", sets = 12'),
    "informative choices": Example('type = "choices", sets = 2, select = "informative"'),
    "favourites": Example('type = "favourites", at_least = 2'),
    "favourites with cards": Example(
        'type = "favourites", at_least = 3, at_most = 3, per_page = 5, '
        'badge = { by = "variant", level_one = "level_one", level_two = "" }',
        tables=TWO_LEVELS,
        files=with_cards(),
    ),
    "favourites with media": Example('type = "favourites"', files=with_media()),
    "list": Example(
        'type = "list", length = 3, ask_each = "liking", ask = "person"', (CHOICES,), CHOICE_ARMS
    ),
    "list with a pick": Example(
        'type = "list", pick = "optional", note = "{category}: {match} %", ask = "liking"',
        (CHOICES,),
        CHOICE_ARMS,
    ),
    **{
        f"list as {layout}": Example(
            f'type = "list", layout = "{layout}", length = 3, pick = true, ask_each = "liking", '
            'card.facts = "genres", badge = { by = "variant", level_one = "level_one", '
            'level_two = "" }',
            tables=BY_QUALITY + TWO_LEVELS,
            files=with_cards(),
        )
        for layout in ("rows", "grid", "feed", "carousels")
    },
    "list with shelves": Example(
        'type = "list", layout = "carousels", length = 3, pick = "optional", shelves = ['
        '{ title = "Funny", only.genres = "Comedy", recommender = "arm_alpha" }, '
        '{ title = "By chance", recommender = "arm_beta" }]',
        tables=BY_QUALITY.replace("best", "arm_alpha") + 'arm_beta = { type = "random" }',
        files=with_cards(),
    ),
    "list with likes": Example(
        'type = "list", react = ["like", "dislike"], at_least = 1',
        ('{ type = "favourites" }',),
        CHOICE_ARMS,
    ),
    "list with ratings": Example(
        'type = "list", length = 3, react = "rate", learn = false, '
        'display = { by = "variant", level_one = "star_only", level_two = "binary" }',
        (RATINGS,),
        '[recommenders]\narm_alpha = { type = "item_knn" }\n' + TWO_LEVELS,
        "jokes",
    ),
    "growing feed": Example(
        'type = "list", layout = "feed", length = 2, more = 2, react = "like"',
        (CHOICES,),
        CHOICE_ARMS,
    ),
    "list with controls": Example(
        'type = "list", length = 3, pick = true, '
        'controls = { by = "variant", level_one = "tuning", level_two = [] }',
        tables=STEERED + TWO_LEVELS,
        files=with_cards() | {"questionnaires/tuning.toml": TUNING},
    ),
    "list by a chosen recommender": Example(
        'type = "list", recommender = { answer = "maker" }',
        (CHOICES, ASK_SOURCE),
        TWO_ARMS,
        files={"questionnaires/source.toml": SOURCE},
    ),
    "list with notes from a plug-in": Example(
        'type = "list", note = { from = "plugins/why.py:explain" }',
        (CHOICES,),
        CHOICE_ARMS,
        files={"plugins/why.py": NOTES_PLUGIN},
    ),
    "list after rounds": Example(
        'type = "list", length = 2',
        (CHOICES, '{ rounds = 2, steps = [{ type = "list", length = 2, pick = true }] }'),
        CHOICE_ARMS,
    ),
    "two lists with likes": Example(
        'type = "compare", lists = ["arm_alpha", "arm_beta"], react = "like"', (CHOICES,), TWO_ARMS
    ),
    "two lists": Example(
        'type = "compare", lists = ["arm_alpha", "arm_beta"], pick = true, ask = "liking"',
        (CHOICES,),
        TWO_ARMS,
    ),
    "three lists": Example(
        'type = "compare", lists = ["arm_alpha", "arm_beta", "chance"], ask_each = "liking"',
        (CHOICES,),
        TWO_ARMS + 'chance = { type = "random" }',
    ),
    "price": Example(
        'type = "price", items = 4, anchors = ["high_artificial", "low_perturbed", "control"], '
        'display = { by = "variant", level_one = "star_only", level_two = "binary" }',
        (RATINGS,),
        TWO_LEVELS,
        "jokes",
    ),
    "paid price": Example(
        'type = "price", of = "list", paid = true, delivery = "By mail.", ask_each = "liking"',
        (CHOICES, '{ type = "list", length = 2 }'),
        CHOICE_ARMS,
    ),
    "ranking": Example('type = "ranking"', (CHOICES,), CHOICE_ARMS),
    "ratings": Example('type = "ratings", initial = 4', catalogue="jokes"),
    "anchors": Example(
        'type = "anchors", display = { by = "variant", level_one = "star_only", '
        'level_two = "binary" }',
        (RATINGS,),
        TWO_LEVELS,
        "jokes",
    ),
}


def study_with(folder, steps, tables="", catalogue="courses", files=None):
    """Write a study whose `steps` follow consent and assignment, and return its folder."""
    (folder / "questionnaires").mkdir(parents=True)
    for name in ("items.csv", "model.npz"):
        shutil.copy(ROOT / "studies" / catalogue / name, folder)
    listed = ",\n".join(['{ type = "consent" }', '{ type = "assign" }', *steps])
    settings = f'format = 2\ntitle = "Example"\nlanguages = ["en", "de"]\nsteps = [\n{listed}\n]\n'
    written = {f"questionnaires/{name}.toml": text for name, text in QUESTIONNAIRES.items()}
    for path, content in (written | {"study.toml": settings + tables} | (files or {})).items():
        (folder / path).parent.mkdir(exist_ok=True)
        if content is None:
            (folder / path).unlink()
        else:
            (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def on_a_basic_page(walk):
    """Return the walk, as if its browser held a page whose options carry their names."""
    walk.run.memory.has_basic_page = True
    return walk


def load_example(example, folder):
    steps = [*example.before, f'{{ name = "tested", {example.step} }}']
    return load_study(study_with(folder, steps, example.tables, example.catalogue, example.files))

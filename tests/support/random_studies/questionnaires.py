"""Make a random study's questionnaires. Each `new_…` function adds one and returns its name."""

from tests.support.random_studies.draft import OPTIONS

RANGES = [{}, {"minimum": 18, "maximum": 99}, {"minimum": -5, "maximum": 5}, {"maximum": 1}]


def asked(draft):
    """Return a value for `ask`: new questionnaires, or at times one that another step asks too."""
    earlier = [name for name in draft.questionnaires if name not in draft.asked_once]
    if earlier and draft.chance(0.25):
        return [draft.pick(earlier)]
    names = []
    for _ in range(draft.pick([1, 1, 1, 2])):
        new_questionnaire = draft.pick([new_scale, new_mixture])
        names.append(new_questionnaire(draft))
    return names


def new_scale(draft):
    """Add a scored scale of Likert questions, at times with an attention check."""
    questions = [_likert(draft) for _ in range(draft.number(1, 4))]
    if draft.chance(0.2):
        questions.append({"text": draft.words(" Pick {expected}."), "expected": 2})
    return _add_questionnaire(draft, questions, score=draft.pick(["mean", "sum"]))


def new_mixture(draft):
    """Add a questionnaire with questions of different types."""
    kinds = [_likert, _likert_of_its_own, _choice, _multiple, _number, _any_slider, _text]
    return _add_questionnaire(draft, [kind(draft) for kind in draft.some(kinds, 1, 3)])


def new_test(draft):
    """Add questions with right answers, which are scored and may differ by level."""
    choice, multiple = _choice(draft), _multiple(draft)
    questions = [
        choice | {"correct": draft.one_of(*choice["options"])},
        multiple | {"correct": draft.one_of(*([option] for option in multiple["options"]))},
        slider(draft, 0, 10, 1) | {"correct": draft.one_of(0, 7)},
        _question(draft, type="number", correct=draft.one_of(1, 0)),
    ]
    return _add_questionnaire(draft, draft.some(questions, 2, 4))


def new_for_settings(draft, questions):
    """Add a questionnaire whose answers a branch or a setting goes by."""
    name = _add_questionnaire(draft, questions)
    draft.asked_once.add(name)
    return name


def branching_choice(draft, options=None):
    """Return a single choice with a default, among these options or random ones."""
    worded = {option: draft.words() for option in options or _options(draft)}
    question = {"type": "choice", "text": draft.words(), "options": worded}
    return question | {"default": draft.pick(worded)} | _shuffled(draft, worded)


def slider(draft, minimum, maximum, step):
    labels = draft.perhaps(labels=draft.in_each_language(["Little", "Much"]))
    return _question(draft, type="slider", minimum=minimum, maximum=maximum, step=step, **labels)


def new_entry_questions(draft):
    """Add a required choice, which can serve for groups and strata, and perhaps some screening."""
    questions = [{"type": "choice", "text": draft.words(), "options": _options(draft)}]
    if draft.chance(0.4):
        limits = draft.perhaps(screen_out_below=18, screen_out_above=65)
        questions.append(_number(draft) | limits)
    if draft.chance(0.3):
        choice = _choice(draft)
        questions.append(choice | {"screen_out": draft.some(choice["options"], 1, 2)})
    return _add_questionnaire(draft, questions)


def new_quiz(draft):
    """Add one or two questions that have a right answer."""
    options = _options(draft)
    choice = {"type": "choice", "options": options, "expected": draft.pick(options)}
    questions = draft.some([choice, {"expected": 1}], 1, 2)
    return _add_questionnaire(draft, [question | {"text": draft.words()} for question in questions])


def new_comparison(draft, lists):
    """Add questions that compare lists side by side. `lists` is the number of lists."""
    sides = [*"abc"[:lists], *draft.some(["neither"], 0, 1)]
    choice = _choice(draft) | {"options": {side: draft.words() for side in sides}}
    if lists > 2 or draft.chance(0.4):
        return _add_questionnaire(draft, [choice])
    labels = draft.in_each_language(["Clearly A", "Clearly B"])
    questions = [_likert(draft) for _ in range(draft.number(1, 2))]
    return _add_questionnaire(draft, questions, labels=labels, **draft.perhaps(score="mean"))


def _add_questionnaire(draft, questions, **settings):
    """Name the questions, add them to the draft as a questionnaire, and return its name."""
    if any("type" not in question and "labels" not in question for question in questions):
        labels = draft.in_each_language(["Not at all", "Very much"])
        settings = {"labels": labels} | draft.perhaps(points=draft.number(2, 11)) | settings
    name = draft.name()
    named = []
    headings = draft.perhaps(title=draft.words(), intro=draft.words())
    draft.questionnaires[name] = settings | headings | {"questions": named}
    for question in questions:
        named.append({"name": draft.name()} | question)
    return name


def _question(draft, **settings):
    question = {"text": draft.words()}
    if draft.chance(0.2):
        question["optional"] = True
    return question | settings


def _likert(draft):
    return _question(draft, **draft.perhaps(reverse=True))


def _likert_of_its_own(draft):
    return _question(draft, points=3, labels=draft.in_each_language(["Low", "Middle", "High"]))


def _options(draft):
    return {option: draft.words() for option in draft.some(OPTIONS, 2, 3)}


def _choice(draft):
    yes_or_no = {"no": draft.words(), "yes": draft.words()}
    options = draft.pick([_options(draft), yes_or_no])
    return _question(draft, type="choice", options=options, **_shuffled(draft, options))


def _shuffled(draft, options):
    if draft.chance(0.7):
        return {}
    return {"shuffle": True} | draft.perhaps(keep_last=[draft.pick(options)])


def _multiple(draft):
    options = _options(draft)
    limits = draft.perhaps(at_least=draft.pick([0, 1]), at_most=draft.pick([1, 2]))
    return _question(draft, type="multiple", options=options, **limits, **_shuffled(draft, options))


def _any_slider(draft):
    return slider(draft, *draft.pick([(0, 100, 1), (-1, 1, 0.1), (1, 2, 1)]))


def _number(draft):
    return _question(draft, type="number", **draft.pick(RANGES), **draft.perhaps(decimals=True))


def _text(draft):
    return _question(draft, type="text", **draft.perhaps(max_length=draft.pick([1, 200])))

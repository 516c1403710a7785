"""Tie the controls in a study's own template, such as <input name="age">, to its questions."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from recommender_core.experiment.plan.questionnaire import Question, ticked_in
from recommender_core.experiment.screens.parts.form import neutral_values
from recommender_core.experiment.screens.parts.own_template.markup import TemplateNotes, parse_html
from recommender_core.experiment.screens.parts.question import question_field

_CONTROLS = ["input", "select", "textarea"]
_TICKED = ("radio", "checkbox")
_REFERENCES = {"for", "aria-labelledby", "aria-describedby", "aria-controls"}


def bind_controls(
    page: Any, questions: Sequence[Question], points: Mapping[str, int], notes: TemplateNotes
) -> None:
    """Give each control its question's field, and a slot for the message if it is refused.

    `points` gives the number of points on each question's scale, by the question's name.
    """
    by_name: dict[str, list[Any]] = {}
    for control in page(_CONTROLS):
        name = control.get("name")
        if name in points:
            by_name.setdefault(name, []).append(control)
        elif name or not page.script:  # A script may use a control without a name.
            offered = ", ".join(points) or "none, as the step has no `ask`"
            cause = f"`{name}` is no question" if name else "It has no `name`"
            notes.fault(control, f"{cause}, so its answer would be lost. The questions: {offered}.")
    for position, question in enumerate(questions, start=1):
        controls = by_name.get(question.name)
        if not controls:
            continue
        _check_controls(controls, question, points[question.name], notes)
        _add_message(page, controls, question.name, notes)
        for control in controls:
            control["name"] = question_field(position)


def hide_names(page: Any, questions: Sequence[Question], notes: TemplateNotes) -> set[str]:
    """Give the bound controls neutral values and IDs, where no script or style relies on them.

    Returns the questions whose options must keep their names.
    """
    code = "\n".join(element.text for element in page(["script", "style"]))
    kept = set()
    for position, question in enumerate(questions, start=1):
        controls = page(_CONTROLS, attrs={"name": question_field(position)})
        used = next((name for name in question.options if _is_used_by_code(name, page, code)), None)
        if used:
            kept.add(question.name)
            notes.doubts.append(
                f"{notes.file}: A script or style may use `{used}`, an option of "
                f"`{question.name}`, so participants can read its options' names in the page's "
                "source. If these tell too much, let it read a `data-` attribute with other words."
            )
        else:
            _replace_values(controls, question)
        for number, control in enumerate(controls, start=1):
            _replace_id(page, control, f"{question_field(position)}-{number}", code)
    return kept


def _is_used_by_code(option: str, page: Any, code: str) -> bool:
    """Say whether the scripts and styles in `code` might break if this option got another value."""
    # As in `=== "cat"`, `[value=cat]` or `{ cat: 1 }`.
    if re.search(rf"""["'`]{option}["'`]|value\s*=\s*{option}\b|[{{,]\s*{option}\s*:""", code):
        return True
    if ".value" not in code:
        return False
    # A script that reads values may compute with one, or look up an element such as #about-cat.
    labels = []
    for element in page(True):
        for attribute in element.attrs:
            if attribute in ("id", "class") or attribute.startswith("data-"):
                labels.append(" ".join(element.get_attribute_list(attribute)))
    word = re.compile(rf"(?<![a-z0-9]){option}(?![a-z0-9])")
    return option.isdigit() or any(map(word.search, labels))


def _replace_values(controls: list[Any], question: Question) -> None:
    """Put neutral values in place of the options' names."""
    neutral = dict(zip(question.options, neutral_values(question.options), strict=True))
    for control in controls:
        if control.get("type") in _TICKED and control.get("value") in neutral:
            control["value"] = neutral[control["value"]]
        for option in control("option"):
            if _value_of(option) in neutral:
                option["value"] = neutral[_value_of(option)]


def _replace_id(page: Any, control: Any, neutral: str, code: str) -> None:
    """Give a control a neutral ID, since people tend to name it after its question or option."""
    own = control.get("id")
    # A script can put an ID together from parts, so with one on the page none is safe to change.
    if not own or page.script or own in code:
        return
    control["id"] = neutral
    for element in page(True):
        for attribute in _REFERENCES & element.attrs.keys():
            words = " ".join(element.get_attribute_list(attribute)).split()
            element[attribute] = " ".join(neutral if word == own else word for word in words)


def _check_controls(
    controls: list[Any], question: Question, points: int, notes: TemplateNotes
) -> None:
    """Check that a question's controls give a valid answer, and do not start with one."""
    first, name = controls[0], question.name
    several = len(controls) > 1 and any(control.get("type") != "radio" for control in controls)
    if question.type == "multiple":
        values = sorted(control.get("value", "") for control in controls)
        are_boxes = all(control.get("type") == "checkbox" for control in controls)
        if not are_boxes or values != sorted(question.options):
            cure = f"Give it one checkbox for each of the values {', '.join(question.options)}."
            notes.fault(first, f"`{name}` takes several answers. {cure}")
            return
    elif several or first.has_attr("multiple") or first.get("type") == "file":
        notes.fault(first, f"`{name}` takes one answer. Use one field, or radio buttons.")
    if question.shuffle:
        cure = f'Write {{{{ question("{name}") }}}} in their place, or remove `shuffle`.'
        notes.fault(first, f"The options of `{name}` cannot be shuffled in your own fields. {cure}")
    if question.type == "slider" and first.get("type") == "range":
        _check_range(first, question, notes)
    ticked = [control for control in controls if control.get("type") in _TICKED]
    offered = [control.get("value", "on") for control in ticked]
    offered += [_value_of(option) for option in first("option")]
    allowed = [str(point) for point in range(1, points + 1)] if question.type == "likert" else []
    allowed += question.options
    for value in offered:
        if allowed and value and value not in allowed:
            notes.fault(first, f"`{value}` is no answer to `{name}`. Use: {', '.join(allowed)}.")
    if any(control.has_attr("checked") for control in ticked) or _starts_answered(first):
        notes.doubt(first, f"`{name}` starts with an answer, which people tend to leave as it is.")


def _check_range(control: Any, slider: Question, notes: TemplateNotes) -> None:
    """Check that a template's own slider stops where its question does."""
    wanted = {"min": slider.lowest, "max": slider.highest, "step": slider.step}
    in_browsers = {"min": "0", "max": "100", "step": "1"}
    try:
        fits = all(float(control.get(key, in_browsers[key])) == wanted[key] for key in wanted)
    except ValueError:
        fits = False
    if not fits:
        cure = " ".join(f'{key}="{number:.10g}"' for key, number in wanted.items())
        notes.fault(control, f"This slider has other values than `{slider.name}`. Write {cure}.")


def _starts_answered(control: Any) -> bool:
    """Say whether a menu, a slider or a text field holds an answer before it is touched."""
    if control.name == "select":
        shown = control.find("option", selected=True) or control.option
        return bool(shown and _value_of(shown))
    if control.get("type") in (*_TICKED, "hidden"):
        return False
    return bool(control.get("type") == "range" or control.get("value") or control.text.strip())


def _value_of(option: Any) -> str:
    return option.get("value", option.text.strip())


def _add_message(page: Any, controls: list[Any], name: str, notes: TemplateNotes) -> None:
    """Add the slot for a question's message, inside an element that holds its controls alone.

    That element gets the class `question`, by which the pages' scripts mark it. If there is no such
    element, the controls are wrapped in a new one.
    """
    first, last = controls[0], controls[-1]

    def holds_only_these(element: Any) -> bool:
        return all(control.get("name") in (name, None) for control in element(_CONTROLS))

    holder = next(each for each in first.parents if any(each is other for other in last.parents))
    while holder.name in ("label", "span", "p") and holds_only_these(holder.parent):
        holder = holder.parent
    if holder is page or holder.name in ("label", "span", "p") or not holds_only_these(holder):
        start, end = (_child_holding(holder, control) for control in (first, last))
        siblings = holder.contents[holder.index(start) : holder.index(end) + 1]
        holder = start.wrap(page.new_tag("div"))
        holder.extend(siblings[1:])
    if not holds_only_these(holder) or holder.find(class_="question"):
        notes.fault(first, f"Put the controls of `{name}` into an element of their own.")
    holder["class"] = list(dict.fromkeys([*holder.get("class", []), "question"]))
    message = notes.slot("message", name)
    legend = holder.find("legend") or holder.find(class_="legend")
    if legend:
        legend.insert_after(message)
    elif holder.name == "tr":
        holder.find(["th", "td"]).insert(0, message)
    else:
        holder.insert(0, message)


def _child_holding(parent: Any, control: Any) -> Any:
    """Return the child of `parent` that is the control, or has it inside."""
    return next(each for each in (control, *control.parents) if each.parent is parent)


def refill(markup: str, values: Mapping[str, str]) -> str:
    """Return the markup with a refused page's answers in its controls."""
    page = parse_html(markup)
    for control in page(_CONTROLS, attrs={"name": True}):
        # Slots are marked by these characters, which no answer may bring in.
        value = values.get(control["name"], "").replace("\ue000", "")
        if control.name == "textarea":
            control.string = value
        elif control.name == "select":
            for option in control("option"):
                _set_flag(option, "selected", _value_of(option) == value)
        elif control.get("type") in _TICKED:
            _set_flag(control, "checked", control.get("value", "on") in (value, *ticked_in(value)))
        else:
            control["value"] = value
    return page.decode(formatter="minimal")


def _set_flag(element: Any, attribute: str, is_on: bool) -> None:
    element.attrs.pop(attribute, None)
    if is_on:
        element[attribute] = ""

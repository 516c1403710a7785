"""Participants' scripts and styles use nothing that the oldest supported browsers lack."""

import json
import re
from pathlib import Path

import pytest

from recommender_core.files.layout import APPS
from tests.support.studies import ROOT

LISTING = json.loads(Path(__file__).with_name("too_new.json").read_text())
FILES = [
    path
    for folder in (*APPS, "study_pages/templates")
    for path in sorted((ROOT / folder).rglob("*"))
    if path.suffix in (".js", ".css", ".html")
]
# A browser that ignores these loses only polish, or has them with the prefix -webkit-.
HARMLESS = re.compile(
    r"(accent-color|aspect-ratio|color-scheme|cursor|appearance|hyphens|user-select)(:.*)?"
    r"|overflow-wrap:anywhere|focus-visible|has|-webkit-.*"
)
NEW_SCRIPT_SYNTAX = r"\(\?<[=!]|\bstatic\s*\{|\.#\w|\busing\s+\w+\s*="
NEW_STYLE_SYNTAX = r"&|@media[^{]*[<>]|\d(?:[dsl]v[hwib]|cq[whib]|r?lh)\b"


def listed(kind):
    return set(" ".join(LISTING[kind]).split())


def too_new_in_script(source):
    code = re.sub(r'"[^"\n]*"|(^|\s)//.*|\.(style|dataset)\.\w+', "", source)
    members = set(re.findall(r"(?<!\.)\.([A-Za-z]\w*)", code))
    declared = set(re.findall(r"\b(?:function|const|let|var) (\w+)", code))
    globals_used = set(re.findall(r"\b(\w+)[(.]", code)) - declared
    return (members | globals_used) & listed("script") | set(re.findall(NEW_SCRIPT_SYNTAX, code))


def too_new_in_style(source):
    code = re.sub(r"/\*.*?\*/", "", source, flags=re.S)
    declarations = re.findall(r"([\w-]+): ([^;{}]+)(?=[;}])", code)
    values = {f"{name}:{word}" for name, value in declarations for word in value.split()}
    return (
        ({name for name, _ in declarations} | values) & listed("property")
        | set(re.findall(r":([\w-]+)", code)) & listed("selector")
        | set(re.findall(r"([\w-]+)\(", code)) & listed("function")
        | set(re.findall(r"@([\w-]+)", code)) & listed("at-rule")
        | set(re.findall(NEW_STYLE_SYNTAX, code))
    )


def parts(path, suffix, tag):
    source = path.read_text("utf-8")
    if path.suffix == ".html":
        plain = re.sub(r"\{[{%#].*?[}%#]\}", "", source, flags=re.S)
        return "\n".join(re.findall(rf"<{tag}\b[^>]*>(.*?)</{tag}>", plain, re.S))
    return source if path.suffix == suffix else ""


def test_no_page_needs_a_newer_browser():
    assert len(FILES) > 30
    for path in FILES:
        assert too_new_in_script(parts(path, ".js", "script")) == set(), path
        in_style = too_new_in_style(parts(path, ".css", "style"))
        assert [name for name in in_style if not HARMLESS.fullmatch(name)] == [], path


def test_no_rule_is_lost_along_with_a_selector_that_is_too_new():
    for path in FILES:
        for selectors in re.findall(r"([^{}]+)\{", parts(path, ".css", "style")):
            assert len({bool(too_new_in_style(one)) for one in selectors.split(",")}) == 1, path


@pytest.mark.parametrize(
    ("find", "source", "features"),
    [
        (too_new_in_script, "Object.hasOwn(draft, name) && sets.at(-1)", {"hasOwn", "at"}),
        (
            too_new_in_script,
            "structuredClone(form).requestSubmit()",
            {"structuredClone", "requestSubmit"},
        ),
        (too_new_in_script, "form.dataset.changed || lists.findLast(isShown)", {"findLast"}),
        (too_new_in_style, "a { aspect-ratio: 1; height: 9dvh; }", {"aspect-ratio", "9dvh"}),
        (too_new_in_style, "@layer x { a { color: color-mix(a); } }", {"layer", "color-mix"}),
    ],
)
def test_new_features_are_found(find, source, features):
    assert find(source) == features


def test_the_manual_names_the_same_browsers():
    manual = (ROOT / "docs/pages.md").read_text("utf-8")
    names = {"safari_ios": "iOS"}
    for browser, version in LISTING["oldest"].items():
        assert f"{names.get(browser, browser.capitalize())} {version}" in manual

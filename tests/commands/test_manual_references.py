"""Check that the pages, headings, files and options that the manual refers to exist."""

import functools
import re
import shlex

import pytest
import typer.main

from recommender_core.cli import build_app
from recommender_core.files.layout import APPS
from tests.support.studies import ROOT

MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "tests/release/README.md", *MANUAL]
SOURCE_FOLDERS = ("recommender_core", "study_pages", "studies", "designs", "benchmarks", "scripts")


def without_code_blocks(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)


def links_in(page):
    """Return the targets of the page's links and images, except those on the web."""
    prose = re.sub(r"`[^`]*`", "", without_code_blocks(page))
    return re.findall(r"\]\((?!https?:)([^)]+)\)", prose)


@functools.cache
def anchors_of(page):
    """Return the anchors that GitHub makes of the page's headings."""
    headings = re.findall(r"^#+ (.+)", without_code_blocks(page), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def leads_somewhere(link, page):
    """Tell whether a link on the page names an existing file and, if it has one, a heading."""
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    if not target.exists():
        return False
    return not anchor or anchors_of(target).count(anchor) == 1


def test_a_broken_link_is_noticed():
    readme = ROOT / "README.md"
    assert "docs/study-folder.md#terms" in links_in(readme)
    assert not leads_somewhere("docs/no-page.md", readme)
    assert not leads_somewhere("docs/tutorial.md#no-heading", readme)
    assert not leads_somewhere("#no-heading", readme)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_somewhere(page):
    assert [link for link in links_in(page) if not leads_somewhere(link, page)] == []


def test_the_readme_lists_every_page():
    listed = set(links_in(ROOT / "README.md"))
    assert {f"docs/{page.name}" for page in MANUAL} <= listed


def test_every_page_that_the_source_names_exists():
    files = [ROOT / "settings.py", ROOT / "study.schema.json", ROOT / "Makefile"]
    for folder in (*SOURCE_FOLDERS, *APPS):
        for suffix in ("py", "toml", "html", "js"):
            files.extend((ROOT / folder).rglob(f"*.{suffix}"))
    broken = []
    for file in files:
        for link in re.findall(r"docs/[\w/-]+\.md(?:#[\w-]+)?", file.read_text("utf-8")):
            if not leads_somewhere(link, ROOT / "README.md"):
                broken.append((file, link))
    assert broken == []


def test_every_source_path_that_the_manual_names_exists():
    path_pattern = r"`((?:recommender_core|study_pages|tests|scripts)/[\w./-]*)`"
    missing = []
    for page in PAGES:
        for path in re.findall(path_pattern, without_code_blocks(page)):
            if not (ROOT / path).exists():
                missing.append((page.name, path))
    assert missing == []


def test_every_command_in_an_example_has_the_options_shown():
    parser = typer.main.get_command(build_app())
    lines = []
    for page in MANUAL:
        text = page.read_text("utf-8").replace("\\\n", "")
        for block in re.findall(r"```sh\n(.*?)```", text, re.S):
            lines.extend(re.findall(r"^recstudy (.+)", block, re.M))
    assert lines
    for line in lines:
        words = shlex.split(line)
        command = parser
        while hasattr(command, "commands") and not words[0].startswith("--"):
            command = command.commands[words.pop(0)]
        known = {"--help"}
        for parameter in command.params:
            known.update(parameter.opts)
        assert {word for word in words if word.startswith("--")} <= known, line

"""A study's style.css, its Markdown and its captions: what is drawn, and what `check` refuses."""

from types import SimpleNamespace

import pytest

from recommender_core.experiment.content.markdown import MARKDOWN_KEYS, html_of, paragraphs_of
from recommender_core.experiment.content.panel_texts import plain_text
from recommender_core.experiment.content.styles import VARIABLES
from recommender_core.experiment.content.undrawn_markup import undrawn_markup
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.files.archive import needed_by_study
from recommender_core.study import load_study
from recommender_core.tools.sharing.materials import copy_materials
from tests.experiment.screens.examples import EXAMPLES, SAMPLES, load_example
from tests.experiment.screens.test_cards import LIST, folder_with, page_of
from tests.study.findings import listed_for
from tests.support.studies import ROOT, Walk

STYLE = """/* For the biased arm, from https://example.org */
@font-face { font-family: Own; src: url("fonts/own.woff2?v=4#x") format("woff2"), local("Arial"); }
:root { --accent: #8a1c4a; --gap: 2px; }
h1::after { content: "</style> https://example.org"; margin: var(--gap); }
.card { background: url(images/s.png), url("data:image/png;base64,AA=="); &:hover { top: 0 } }
@media (width >= 600px) { a:not(.primary):hover { color: rgb(0 0 0 / 50%) !important } }
@supports (display: grid) and (not (top: x)) { @keyframes k { from { top: 0 } 50% { top: 1px } } }
"""
TABLE = "| Plan | Price |\n|---|--:|\n| **Basic** | $5 |"


def styled(tmp_path, style):
    return folder_with(tmp_path, LIST, **{"style.css": style, "fonts/own.woff2": b"wOF2"})


def test_the_style_is_on_every_page_without_its_comments(tmp_path):
    folder = styled(tmp_path, STYLE)
    assert "style.css" not in "".join(listed_for(folder))
    study = load_study(folder)
    renderer = Renderer(ROOT, lambda _, file: f"/{file}")
    pages = [str(page_of(study, pages_before=count)) for count in range(3)]
    pages += [
        renderer.notice(study, "en", "full"),
        renderer.id_request(Walk(study).person, study, None),
    ]
    for page in pages:
        assert page.index("--accent: #1f5c85") < page.index("--accent: #8a1c4a")
        assert '"/fonts/own.woff2"' in page and "/s.png" in page and "biased" not in page
        assert page.count("</style>") == 3


def test_the_fingerprint_follows_the_rules_and_their_files_but_not_how_they_are_saved(tmp_path):
    folder = styled(tmp_path, STYLE)
    first = load_study(folder).fingerprint
    for encoding in ("utf-8-sig", "utf-16"):
        saved = STYLE.replace("biased", "other").replace("\n", "\r\n").encode(encoding)
        (folder / "style.css").write_bytes(saved)
        assert load_study(folder).fingerprint == first
    (folder / "fonts/own.woff2").write_bytes(b"wOF2 bold")
    second = load_study(folder).fingerprint
    (folder / "style.css").write_text(STYLE.replace("8a1c4a", "8a1c4b"))
    assert len({first, second, load_study(folder).fingerprint}) == 3


def test_the_style_is_deployed_and_shared(tmp_path):
    folder = styled(tmp_path, STYLE)
    assert needed_by_study(folder) >= {folder / "style.css", folder / "fonts/own.woff2"}
    copy_materials(
        folder, tmp_path / "shared", SimpleNamespace(remove_from=str), with_catalogue=True
    )
    assert load_study(tmp_path / "shared").fingerprint == load_study(folder).fingerprint


@pytest.mark.parametrize(
    "rule",
    [
        '@import "https://example.org/a.css";',
        "@import/**/url(//example.org/a.css);",
        "a { background: URL( 'HTTP://example.org/a.png' ) }",
        r"a { background: \75rl(https://example.org/a.png) }",
        r'a { background: url("\\\\example.org/a.png") }',
        'a { background: image-set("https://example.org/a.png" 1x) }',
        "@media print { @font-face { src: url(https://example.org/a.woff2) } }",
        ":root { --page: url(https://example.org/a.png) }",
    ],
)
def test_a_style_that_reaches_another_host_is_an_error(tmp_path, rule):
    errors = listed_for(styled(tmp_path, f"h1 {{ top: 0 }}\n{rule}")).errors
    assert "style.css, line 2: " in errors and "no request to another host" in errors


@pytest.mark.parametrize(
    ("style", "message"),
    [
        ("a { background: url(gone.png) }", "The image `gone.png` is missing"),
        ("a { background: url(../../db.sqlite3) }", "cannot be loaded"),
        ("@font-face { src: url(gone.woff2) }", "The font `gone.woff2` is missing"),
        ("@font-face { src: url(fonts/../../own.woff2) }", "cannot be loaded"),
        ('@import "other.css";', "cannot be loaded"),
        ("a { color red }", "no valid CSS"),
        ("a { top: 0 } } b { top: 0 }", "no valid CSS"),
        ("// biased arm\n:root { --accent: red }", "Write comments as"),
        ("a { top: 0 };\n:root { --accent: red }", "no ; after"),
        ("a {}\nb { top: 0;\n:root { --accent: red }", "line 2: A bracket or a comment"),
        ("/* a { top: 0 }", "never closed"),
        (":root { --accent: 8a1c4a }", "needs a colour"),
        ("a { background: url(fonts/a.png) }", "cannot be loaded"),
        (":root {\n--accent: red\n--tint: pink; }", "line 2: `--accent` runs into the next"),
        ('a { content: "é" }'.encode("cp1252"), "not in UTF-8"),
        ("a{}" * 70_000, "over 200,000 bytes"),
        ("a { b: " + "(" * 5000 + ")" * 5000 + "}", "nested too deeply"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_style_that_would_not_work_is_an_error(tmp_path, style, message):
    assert message in listed_for(styled(tmp_path, style)).errors


def test_a_misspelt_variable_gets_a_warning(tmp_path):
    warnings = listed_for(styled(tmp_path, ":root { --acent: red }")).warnings
    assert "Nothing uses the variable `--acent`. Did you mean `--accent`?" in warnings
    folder = folder_with(tmp_path / "other", LIST, **{"styles.css": ""})
    assert "styles.css: No page uses this. Name it style.css." in listed_for(folder).warnings


def test_the_variables_are_those_of_the_manual_and_of_the_pages():
    manual = (ROOT / "docs/look.md").read_text("utf-8")
    styles = "".join(path.read_text("utf-8") for path in ROOT.glob("study_pages/templates/*.css"))
    for name in VARIABLES:
        assert f"`{name}`" in manual and f"{name}:" in styles and f"var({name})" in styles


def test_a_table_is_drawn_quoted_and_sent_to_a_panel():
    assert '<td style="text-align:right">$5</td>' in html_of(TABLE)
    assert paragraphs_of(TABLE) == ["Plan | Price", "Basic | $5"]
    assert plain_text(TABLE) == "Plan | Price\n\nBasic | $5"


@pytest.mark.parametrize(
    ("text", "is_markdown"),
    [
        ("One<br>two", True),
        ('<div class="box">\nHello\n</div>', True),
        ("Hello <!-- biased arm -->", True),
        ("| a | b |\n|---|\n| 1 | 2 |", True),
        (f"{TABLE}\n| Plus | $9 | lost |", True),
        ("A claim.[^1]\n\n[^1]: Source", True),
        ("![A chart](my chart.png)", True),
        ("[Listen](tone.mp3)", True),
        ("**Note: **read this", True),
        ("| a | b |\n| 1 | 2 |", True),
        ("##Your data", True),
        ("<figure>A</figure>", True),
        ("![A chart](a.png){width=50%}", True),
        ("[Our form](www.example.org)", True),
        ("Is **$5** much?", False),
        ("这是**重要**的", False),
        ("Did you like *Alien*?", False),
        ("See [this](https://example.org)", False),
        ("<b>Rate</b>", False),
        ("Q&amp;A", False),
        ("## Heading", False),
    ],
)
def test_markup_that_would_be_read_letter_for_letter_is_found(text, is_markdown):
    assert undrawn_markup(text, is_markdown=is_markdown)


@pytest.mark.parametrize("is_markdown", [True, False])
@pytest.mark.parametrize(
    "text",
    [
        "Student*innen und Lehrer*innen",
        "3 < 5 and 7 > 2, so 2 * 3 * 4 = 24 <3",
        "I am ____ and ____.",
        "Press <Enter>, or write to <team@example.org>.",
        "What does `<b>` or `**x**` do?",
        "Q&A; R&D; a_b_c and {snake_case}",
        "[PLACEHOLDER: contact] (optional)",
        "# of visits | week, rated * to *****",
        "Required fields are marked *",
    ],
)
def test_what_only_looks_like_markup_passes(text, is_markdown):
    assert undrawn_markup(text, is_markdown=is_markdown) is None


def test_undrawn_markup_bars_a_launch_and_names_its_place(tmp_path):
    question = '[[questions]]\nname = "q"\ntype = "text"\ntext = { en = "**Why**?", de = "Warum?" }'
    files = {"questionnaires/why.toml": question, "texts/de.toml": 'debrief.body = "A<br>B"'}
    intro = 'intro = "![Logo](https://example.org/logo.png)"'
    folder = folder_with(tmp_path, f'{LIST}, ask = "why", {intro}', **files)
    errors = listed_for(folder).errors
    assert "questionnaires/why.toml, questions.q.text: This is plain text" in errors
    assert "texts/de.toml, debrief.body: The HTML <br> is not drawn" in errors
    assert "study.toml, steps.list.intro: `https://example.org/logo.png` is not in the" in errors
    assert not page_of(load_study(folder)).select(".intro img")


def test_any_markdown_text_shows_an_image_with_its_size(tmp_path):
    files = {"texts/en.toml": 'consent.body = "![Our logo](s.png)"'}
    image = page_of(load_study(folder_with(tmp_path, LIST, **files)), pages_before=0).img
    assert image.attrs == {"src": "/s.png", "alt": "Our logo", "width": "30", "height": "10"}


def test_the_check_knows_which_texts_the_templates_draw_as_markdown(tmp_path):
    is_drawn_as_markdown = {}

    class NotingRenderer(Renderer):
        def template(self, name, t, prose, **context):
            def noting(draw, is_markdown):
                def note_and_draw(key, *gaps, **more):
                    is_drawn_as_markdown[key] = is_drawn_as_markdown.get(key) or is_markdown
                    return draw(key, *gaps, **more)

                return note_and_draw

            return super().template(name, t=noting(t, False), prose=noting(prose, True), **context)

    renderer = NotingRenderer(ROOT, lambda *_: "data:,")
    studies = [load_study(ROOT / "studies" / name) for name in ("courses", "jokes")]
    studies += [load_example(each, tmp_path / str(n)) for n, each in enumerate(EXAMPLES.values())]
    for study in studies:
        renderer.notice(study, "en", "full")
        walk = Walk(study)
        while renderer.screen(walk.procedure, walk.run) and walk.person.screen != "exit":
            walk.submit()
    assert len(is_drawn_as_markdown) > 100
    known = {key: bool(MARKDOWN_KEYS.fullmatch(key)) for key in is_drawn_as_markdown}
    assert known == is_drawn_as_markdown


CUE = "WEBVTT\r\n\r\n1\r\n00:00:01.000 --> 00:00:02.000 line:0\r\nHello"


def with_captions(tmp_path, tracks, captions=CUE):
    files = {"pages/own.html": f'<video src="media/v.mp4">{tracks}</video>'}
    files |= {"media/v.mp4": (SAMPLES / "pattern.mp4").read_bytes()}
    files |= {"media/en.vtt": captions, "media/de.vtt": f"\ufeff{CUE}"}
    return folder_with(tmp_path, 'type = "page", template = "own"', **files)


def test_a_video_gets_the_captions_of_its_language(tmp_path):
    folder = with_captions(tmp_path, '<track src="media/{{ language }}.vtt" default>')
    study = load_study(folder)
    track = page_of(study, "de").video.track
    assert track.attrs == {
        "kind": "captions",
        "src": "/media/de.vtt",
        "srclang": "de",
        "default": "",
    }
    (folder / "media/en.vtt").write_text(f"{CUE}!")
    assert load_study(folder).fingerprint != study.fingerprint


@pytest.mark.parametrize(
    ("tracks", "captions", "message"),
    [
        ('<track src="media/gone.vtt">', CUE, "The captions `gone.vtt` are missing"),
        ('<track src="media/en.srt">', CUE, "ends in .vtt"),
        ('<track src="https://example.org/en.vtt">', CUE, "no request to another host"),
        ('<track src="media/en.vtt" kind="chapters">', CUE, "perhaps with srclang"),
        ('<track src="media/en.vtt">', CUE.replace(".000", ",000"), "no WebVTT file"),
        ('<track src="media/en.vtt">', CUE.removeprefix("WEBVTT"), "no WebVTT file"),
        ('<track src="media/en.vtt">', CUE.encode("utf-16"), "not in UTF-8"),
    ],
)
def test_captions_that_would_not_show_are_an_error(tmp_path, tracks, captions, message):
    assert message in listed_for(with_captions(tmp_path, tracks, captions)).errors

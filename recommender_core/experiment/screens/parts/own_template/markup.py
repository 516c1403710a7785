"""Check a study's own HTML, which may load nothing but the study's images, sound and video.

This finds mistakes early. What stops a request in the browser is each page's security policy.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from recommender_core.experiment.content.images import IMAGES, image_fault
from recommender_core.experiment.content.media import MEDIA, Captions, captions_fault, clip_fault
from recommender_core.experiment.content.styles import (
    file_name_in,
    other_host_fault,
    with_addresses,
)

_FRAME_MESSAGE = (
    "Write only what goes inside the page: the frame, the form and its button are there."
)
_INCLUDE_MESSAGE = (
    'Put the file into pages/, and write {% include "FILE" %} inside <style> or <script>.'
)
_EMBEDDING_MESSAGE = "Pages embed no other page. Put a video into media/, and use <video>."
_REFUSED_ELEMENTS = {
    **dict.fromkeys(("html", "head", "body", "title", "meta", "base", "form"), _FRAME_MESSAGE),
    **dict.fromkeys(("iframe", "frame", "object", "embed"), _EMBEDDING_MESSAGE),
    "link": _INCLUDE_MESSAGE,
    "plaintext": "Use <pre>.",
    "track": "Put it between <video> and </video>.",
}
_ATTRIBUTES_WITH_ADDRESSES = (
    "src",
    "srcset",
    "href",
    "xlink:href",
    "poster",
    "background",
    "formaction",
    "ping",
)
_ATTRIBUTES_OF_A_TRACK = {"src", "kind", "srclang", "label", "default"}
_HOST = re.compile(r"""(?:(?:https?|wss?):|["'`])//(?!www\.w3\.org/)[\w-]+\.[\w.-]+""", re.I)
_RESERVED_IDS = re.compile(
    r"form|problems|listening|step|submit|away|pasted|(q|played_)\d+|error-.*"
)


@dataclass
class TemplateNotes:
    """TemplateNotes gathers what is found while a template is read."""

    file: str
    faults: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    slots: list[tuple[str, str]] = field(default_factory=list)
    """The kind (question, message, item, clip or image) and the name of each slot."""
    captions: dict[str, list[Captions]] = field(default_factory=dict)
    """The captions of each video, by the name of its file."""

    def slot(self, kind: str, name: str) -> str:
        """Add a slot, and return the mark that stands for it in the HTML."""
        self.slots.append((kind, name))
        return f"\ue000{len(self.slots) - 1}\ue001"

    def fault(self, element: Any, message: str) -> None:
        """Note a mistake in an element, which stops the study."""
        self.faults.append(f"{self.file}, <{element.name}>: {message}")

    def doubt(self, element: Any, message: str) -> None:
        """Note something in an element that is allowed, but probably not meant."""
        self.doubts.append(f"{self.file}, <{element.name}>: {message}")


def parse_html(markup: str) -> Any:
    """Parse HTML. The parser is imported here, since it is slow to load and few studies need it."""
    from bs4 import BeautifulSoup

    return BeautifulSoup(markup, "html.parser")


def check_markup(page: Any, folder: Path, notes: TemplateNotes) -> None:
    """Check a parsed page, and put slots in place of the files that it names.

    Its comments are removed, since they may name conditions. `folder` is the study's.
    """
    from bs4 import Comment

    for comment in page.find_all(string=lambda text: isinstance(text, Comment)):
        comment.extract()
    if "<!--" in page.get_text():
        notes.faults.append(f"{notes.file}: A comment is not closed. Add -->.")
    for player in page(["audio", "video"]):
        _replace_player(player, folder, notes)
    for element in page(True):
        if element.name in _REFUSED_ELEMENTS:
            notes.fault(element, _REFUSED_ELEMENTS[element.name])
            continue
        _check_attributes(element, folder, notes)
        if element.name == "style":
            # The parser marks styles by a class of string, which keeps them from being escaped.
            string_class = type(element.string or "")
            element.string = string_class(_rewrite_styles(element, element.text, folder, notes))
        if element.name == "script":
            _check_script(element, notes)
        if element.name == "button" and element.get("type") != "button":
            notes.fault(element, 'The page has its own button. Remove this, or add type="button".')
        if element.name == "img" and not element.has_attr("alt"):
            notes.doubt(element, "Describe the image in `alt`, for people who cannot see it.")


def _replace_player(player: Any, folder: Path, notes: TemplateNotes) -> None:
    """Put a slot for our own player in place of an <audio> or <video> element."""
    tracks = [track.extract() for track in player("track")] if player.name == "video" else []
    addresses = [each["src"] for each in (player, *player(True)) if each.has_attr("src")]
    if len(addresses) != 1 or set(player.attrs) - {"src", "controls"}:
        notes.fault(player, f'Write <{player.name} src="media/FILE"></{player.name}>, and no more.')
    elif player.get_text(strip=True) and player.find(["p", "div", "input", "h2"]):
        notes.fault(player, f"Close it with </{player.name}>.")
    else:
        name = file_name_in(addresses[0], MEDIA)
        fault = other_host_fault(addresses[0], MEDIA) or clip_fault(folder, name, player.name)
        if fault:
            notes.fault(player, fault)
        else:
            player.insert_before(notes.slot("clip", name))
            captions = [_read_track(track, folder, notes) for track in tracks]
            notes.captions.setdefault(name, []).extend(filter(None, captions))
    player.extract()


def _read_track(track: Any, folder: Path, notes: TemplateNotes) -> Captions | None:
    """Return the captions that a video's <track> names, or note what is wrong with it."""
    address, kind = track.get("src", ""), track.get("kind", "captions").lower()
    name = file_name_in(address, MEDIA)
    fault = other_host_fault(address, MEDIA) or captions_fault(folder, name)
    if kind not in ("captions", "subtitles") or set(track.attrs) - _ATTRIBUTES_OF_A_TRACK:
        fault = 'Write <track src="media/FILE.vtt">, perhaps with srclang, label and default.'
    if fault:
        notes.fault(track, fault)
        return None
    language, label = track.get("srclang", ""), track.get("label", "")
    return Captions(name, kind, language, label, is_default=track.has_attr("default"))


def _check_attributes(element: Any, folder: Path, notes: TemplateNotes) -> None:
    """Check an element's attributes, and put slots in place of its images' addresses."""
    for name, value in list(element.attrs.items()):
        if name.startswith("on"):
            notes.fault(element, f"Instead of `{name}`, call addEventListener in a <script>.")
        elif name == "id" and _RESERVED_IDS.fullmatch(value):
            notes.fault(element, f"The page itself uses the id `{value}`. Choose another.")
        elif name == "style":
            element[name] = _rewrite_styles(element, value, folder, notes)
        elif name not in _ATTRIBUTES_WITH_ADDRESSES or value.startswith("#"):
            continue
        elif element.name == "a" and name == "href":
            _check_link(element, notes)
        elif element.name == "script":
            notes.fault(element, f"Pages load no script from an address. {_INCLUDE_MESSAGE}")
        elif name in ("srcset", "formaction", "ping"):
            notes.fault(element, f"Remove `{name}`: pages do not support it.")
        else:
            element[name] = _image_slot(element, value, folder, notes)


def _check_link(link: Any, notes: TemplateNotes) -> None:
    """Check that a link leads out of the study, and let it open in a new tab."""
    if not link["href"].lower().startswith(("https://", "http://", "mailto:")):
        notes.fault(link, f"`{link['href'][:80]}` leads nowhere. Begin it with https://.")
    link["target"] = "_blank"
    link["rel"] = "noreferrer"


def _check_script(script: Any, notes: TemplateNotes) -> None:
    """Check that a script names no other host, and make it a module."""
    found = _HOST.search(script.text)
    if found:
        host = found[0].partition("//")[2]
        notes.fault(script, f"It names the host {host}. Pages make no request to another host.")
    if "json" not in script.get("type", ""):
        script["type"] = "module"  # Its names cannot clash with those of the page's own scripts.


def _rewrite_styles(element: Any, rules: str, folder: Path, notes: TemplateNotes) -> str:
    """Return styles without their comments, and with slots in place of images' addresses."""
    return with_addresses(rules, lambda address: _image_slot(element, address, folder, notes))


def _image_slot(element: Any, address: str, folder: Path, notes: TemplateNotes) -> str:
    """Return a slot for an image's address, or the address itself if it is faulty or inline."""
    if address.startswith("data:"):
        return address
    name = file_name_in(address, IMAGES)
    if fault := other_host_fault(address, IMAGES) or image_fault(folder, name):
        notes.fault(element, fault)
        return address
    return notes.slot("image", name)

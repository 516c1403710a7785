"""The link that participants get, from the server's address as a researcher types it."""

import ipaddress
import re
from urllib.parse import urlsplit

from recommender_core.errors import InputError
from recommender_core.study import Study

_LOCAL_ENDINGS = ("localhost", "localdomain", "local", "internal", "lan")


def study_link(url: str, study: Study) -> str:
    """`url` is the server's address, the study's room, or a session's own link."""
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        raise _refusal("This is no address. Write one like https://lab.example.org.") from None
    if _is_local(parts.hostname or "") and parts.hostname:
        raise _refusal(
            f"Participants cannot reach {parts.hostname}. Put the project on a server "
            "(docs/launching.md), and give its public https address."
        )
    if parts.scheme != "https" or not re.fullmatch(r"[\w.:\[\]-]+", parts.netloc):
        raise _refusal(
            "Give the server's address with https://, such as https://lab.example.org. Over http, "
            "IDs and answers would travel unencrypted."
        )
    room, query = f"/room/{study.name}", study.panel.link_query()
    path = parts.path.rstrip("/") or room
    is_entry = path == room or re.fullmatch(r"/join/\w+", path)
    if not is_entry or parts.query not in ("", query.removeprefix("?")):
        raise _refusal(f"This is not the study's link. Give only https://{parts.netloc}.")
    return f"https://{parts.netloc}{path}{query}"


def _refusal(message: str) -> InputError:
    return InputError(message, place="--url")


def _is_local(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        name, _, ending = host.rstrip(".").rpartition(".")
        # Browsers read a host that ends in a number, such as 127.1, as an IP address.
        return not name or ending in _LOCAL_ENDINGS or ending[:1].isdigit()

"""Set up Jinja in the same way for pages and for rating displays."""

from collections.abc import Sequence
from pathlib import Path
from types import CodeType

import jinja2
from jinja2.bccache import Bucket


class _CompiledTemplates(jinja2.BytecodeCache):
    """This cache saves compiling a template again each time that a study is loaded.

    A template is known by its path and a checksum of its source, so an edit is never missed.
    """

    def __init__(self) -> None:
        self._code: dict[tuple[str, str], CodeType | None] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.code = self._code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key, bucket.checksum] = bucket.code


_COMPILED = _CompiledTemplates()


def template_environment(folders: Sequence[Path]) -> jinja2.Environment:
    """Return an environment that looks for templates in these folders, in this order.

    It escapes every value, and treats an unknown variable as an error.
    """
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(list(folders), encoding="utf-8-sig"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_COMPILED,
    )

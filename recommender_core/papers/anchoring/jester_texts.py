"""The jokes' texts, by their numbers: a table, or the files init1.html, init2.html and so on."""

import re
from pathlib import Path

from bs4 import BeautifulSoup

from recommender_core.errors import InputError
from recommender_core.files.catalogue import MAX_TEXT_LENGTH
from recommender_core.files.tables.cells import decode, readings
from recommender_core.files.tables.header import MissingColumns
from recommender_core.files.tables.reading import Table, cleaned, read_table
from recommender_core.papers.anchoring.jester_files import files_in, is_table

MAX_PAGE_BYTES = 100_000
_PAGE = re.compile(r"init(\d{1,6})\.html?", re.IGNORECASE | re.ASCII)
_BEGIN, _END = (re.compile(rf"<!--\s*{edge} of joke\s*-->", re.I) for edge in ("begin", "end"))
_BREAKS = ("br", "p", "div", "li", "ul", "ol", "tr", "blockquote")
_ALIASES = {
    **dict.fromkeys(("id", "item_id", "joke_id", "jokeid", "number"), "item"),
    **dict.fromkeys(("title", "joke", "joke_text", "joketext"), "text"),
}


def read_texts(path: Path) -> dict[int, str]:
    files = files_in(path, lambda file: is_table(file) or bool(_PAGE.fullmatch(file.name)))
    texts: dict[int, str] = {}
    for file, content in files:
        if page := _PAGE.fullmatch(file.name):
            if int(page[1]) in texts:
                raise InputError(f"Joke {page[1]} has two files. Remove one.", file=file)
            texts[int(page[1])] = _from_page(file, content)
    if texts:
        return texts
    if len(files) != 1:
        message = "Name one table of texts, or a zip or folder with init1.html, init2.html, ..."
        raise InputError(f"There are {len(files)} tables and no pages here. {message}", file=path)
    return _from_table(*files[0])


def _from_page(path: Path, content: bytes) -> str:
    if len(content) > MAX_PAGE_BYTES:
        message = f"A joke's page may have {MAX_PAGE_BYTES:,} bytes. Shorten it."
        raise InputError(message, file=path)
    # The official pages mark the joke; the rest is a rating form's frame.
    markup = _END.split(_BEGIN.split(decode(content), 1)[-1], 1)[0]
    page = BeautifulSoup("<div>" + " ".join(markup.split()), "html.parser")
    for hidden in page.find_all(("title", "script", "style")):
        hidden.extract()
    for block in page.find_all(_BREAKS):
        block.insert_before("\n")
        block.insert_after("\n")
    lines = (" ".join(line.split()) for line in page.get_text().split("\n"))
    return "\n".join(filter(None, lines))


def _from_table(path: Path, content: bytes) -> dict[int, str]:
    try:
        table = read_table(path, ("item", "text"), _ALIASES, content)
    except MissingColumns:
        if (listed := _single_column(path, content)) is None:
            raise
        return listed
    return _numbered(table)


def _numbered(table: Table) -> dict[int, str]:
    numbers = table.numbers("item")
    for position in ((numbers % 1 != 0) | (numbers < 1)).nonzero()[0]:
        raise table.error(position, "`item` must be the joke's number: 1, 2, 3 and so on.")
    table.refuse_repeats(numbers, "Joke {item} has two texts.")
    return dict(zip(map(int, numbers), table.text("text"), strict=True))


def _single_column(path: Path, content: bytes) -> dict[int, str] | None:
    """The later Jester sets list their texts in a workbook with no header: row n is joke n."""
    sheets = [r.cells() for r in readings(path, content) if r.sheet and r.top]
    if len(sheets) != 1 or sheets[0].shape[1] != 1:
        return None
    texts = cleaned(sheets[0].iloc[:, 0])
    # Below a one-word heading, every text would go to the wrong joke.
    return None if len(texts.iloc[0].split()) < 3 else texts.to_dict()


def check_texts(texts: dict[int, str], jokes: list[int], path: Path) -> None:
    for joke in jokes:
        if not 0 < len(texts.get(joke, "")) <= MAX_TEXT_LENGTH:
            cause = f"has over {MAX_TEXT_LENGTH:,} characters" if texts.get(joke) else "is missing"
            message = f"The text {cause}. Correct it, or add the joke to --leave-out."
            raise InputError(message, file=path, place=f"joke {joke}")

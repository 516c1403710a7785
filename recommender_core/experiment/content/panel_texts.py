"""Convert a study's Markdown to what a panel can show in a description or in a message."""

from bs4 import BeautifulSoup

from recommender_core.experiment.content.markdown import html_of


def prolific_html(markdown: str) -> str:
    """Return HTML that Prolific keeps. It would strip links and small headings.

    So links become plain addresses, and those headings become bold lines.
    """
    page = _simplified(markdown)
    for heading in page.find_all(["h3", "h4", "h5", "h6"]):
        heading.name = "strong"
        heading.wrap(page.new_tag("p"))
    return str(page).strip()


def plain_text(markdown: str) -> str:
    """Return the text with no markup, and a line for each paragraph, heading or list entry."""
    paragraphs = []
    for block in _simplified(markdown).find_all(recursive=False):
        entries = [f"- {entry.get_text()}" for entry in block.find_all("li", recursive=False)]
        lines = entries or [block.get_text()]
        paragraphs.append("\n".join(" ".join(line.split()) for line in lines))
    return "\n\n".join(filter(None, paragraphs))


def _simplified(markdown: str) -> BeautifulSoup:
    """Convert a text to HTML, with a line for each row of a table and links written out."""
    page = BeautifulSoup(html_of(markdown), "html.parser")
    for table in page.select("div.table"):
        for row in table.find_all("tr"):
            line = page.new_tag("p")
            for place, cell in enumerate(row.find_all(["th", "td"])):
                line.extend([" | " if place else "", *cell.contents])
            table.insert_before(line)
        table.extract()
    for link in page.find_all("a"):
        address = str(link.get("href", "")).removeprefix("mailto:")
        if address and address != link.get_text():
            link.append(f" ({address})")
        link.unwrap()
    return page

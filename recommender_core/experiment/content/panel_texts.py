"""Convert a study's Markdown to what a panel can show in a description or in a message."""

from bs4 import BeautifulSoup

from recommender_core.experiment.content.markdown import html_of


def prolific_html(markdown: str) -> str:
    """Return HTML that Prolific keeps. It would strip links and small headings.

    So links become plain addresses, and those headings become bold lines.
    """
    page = _without_links(markdown)
    for heading in page.find_all(["h3", "h4", "h5", "h6"]):
        heading.name = "strong"
        heading.wrap(page.new_tag("p"))
    return str(page).strip()


def plain_text(markdown: str) -> str:
    """Return the text with no markup, and a line for each paragraph, heading or list entry."""
    paragraphs = []
    for block in _without_links(markdown).find_all(recursive=False):
        entries = [f"- {entry.get_text()}" for entry in block.find_all("li", recursive=False)]
        lines = entries or [block.get_text()]
        paragraphs.append("\n".join(" ".join(line.split()) for line in lines))
    return "\n\n".join(filter(None, paragraphs))


def _without_links(markdown: str) -> BeautifulSoup:
    """Convert a text to HTML, with each link's address written out behind its words."""
    page = BeautifulSoup(html_of(markdown), "html.parser")
    for link in page.find_all("a"):
        address = str(link["href"]).removeprefix("mailto:")
        if address != link.get_text():
            link.append(f" ({address})")
        link.unwrap()
    return page

"""A study's Markdown as a panel can show it: in a study's description, or in a message."""

from bs4 import BeautifulSoup

from recommender_core.experiment.content.markdown import html_of


def prolific_html(markdown: str) -> str:
    """Prolific strips links and small headings, so they become plain addresses and bold lines."""
    page = _without_links(markdown)
    for heading in page.find_all(["h3", "h4", "h5", "h6"]):
        heading.name = "strong"
        heading.wrap(page.new_tag("p"))
    return str(page).strip()


def plain_text(markdown: str) -> str:
    """Each paragraph, heading or entry of a list on a line of its own, with no markup."""
    paragraphs = []
    for block in _without_links(markdown).find_all(recursive=False):
        entries = [f"- {entry.get_text()}" for entry in block.find_all("li", recursive=False)]
        paragraphs.append("\n".join(" ".join(t.split()) for t in entries or [block.get_text()]))
    return "\n\n".join(filter(None, paragraphs))


def _without_links(markdown: str) -> BeautifulSoup:
    """Each link's address is written out behind its words."""
    page = BeautifulSoup(html_of(markdown), "html.parser")
    for link in page.find_all("a"):
        address = str(link["href"]).removeprefix("mailto:")
        if address != link.get_text():
            link.append(f" ({address})")
        link.unwrap()
    return page

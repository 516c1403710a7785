"""Read and use the admin's pages without a browser."""

from urllib.parse import urljoin

from bs4 import BeautifulSoup


def report_of(client, server, session):
    """Fetch a session's admin report, and return the element that holds the monitor."""
    page = client.get(f"{server.url}/AdminReport/{session}")
    return BeautifulSoup(page.text, "html.parser").select_one("#monitor")


def rows(report, table):
    """Return the text of each cell of the report's table with this id, row by row."""
    found = report.select(f"#{table} tr")
    return [[cell.get_text() for cell in row.select("th, td")] for row in found]


def send_form(client, url, selector):
    """Open the page, and press the button that the selector names."""
    page = BeautifulSoup(client.get(url).text, "html.parser")
    button = page.select_one(selector)
    form = page.find(id=button["form"]) if button.has_attr("form") else button.find_parent("form")
    fields = [*form.select("input[type=hidden]"), button]
    values = {field["name"]: field["value"] for field in fields if field.has_attr("name")}
    reply = client.post(urljoin(url, button.get("formaction", form.get("action", ""))), values)
    assert reply.ok, reply.text

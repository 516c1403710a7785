"""Run a mock panel on loopback, which sends a person to a study and notes where they return."""

import threading
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote, urlencode, urlsplit

import requests

SONA_CREDIT = (
    "https://school.sona-systems.com/webstudy_credit.aspx?experiment_id=7&credit_token=T0KEN"
)
CONNECT_DONE = "https://connect.cloudresearch.com/participant/project/C0FFEE1234/complete"
SECTIONS = {
    "prolific": {"type": "prolific", "completed": "DONE1", "no_consent": "NOPE1"},
    "sona": {"type": "sona", "completed": f"{SONA_CREDIT}&survey_code=XXXX"},
    "connect": {"type": "connect", "completed": CONNECT_DONE, "no_consent": "PARTIAL1"},
    "other": {
        "type": "other",
        "id_parameter": "rid",
        "completed": "https://panel.example/done?rid={id}&status=1",
        "no_consent": "https://panel.example/out/{id}",
    },
}


def filled(study_url, panel, person):
    """Return the link that the panel makes for a person from the URL that the researcher pasted."""
    if panel == "connect":
        ids = {"participantId": person, "assignmentId": "visit1", "projectId": "study1"}
        return f"{study_url}?{urlencode(ids)}"
    gaps = {"{{%STUDY_ID%}}": "study1", "{{%SESSION_ID%}}": "visit1"}
    gaps |= dict.fromkeys(("{{%PROLIFIC_PID%}}", "%SURVEY_CODE%", "{id}"), quote(person, safe=""))
    for gap, value in gaps.items():
        study_url = study_url.replace(gap, value)
    return study_url


class MockPanel(ThreadingHTTPServer):
    """A MockPanel shows a link to `study_link`, and lists in `returns` where people come back."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.study_link, self.returns = "", []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def stand_in_for_other_hosts(self, context):
        """Answer this browser context's requests to other hosts, so that none leaves loopback."""

        def answer(route):
            reply = requests.get(f"{self.url}/return/{quote(route.request.url)}", timeout=60)
            route.fulfill(body=reply.text, content_type="text/html")

        context.route(lambda url: urlsplit(url).hostname != "127.0.0.1", answer)


class _Handler(BaseHTTPRequestHandler):
    """This handler serves the page with the study's link, and records each return."""

    def do_GET(self):
        body = f'<a href="{escape(self.server.study_link)}">Start</a>'
        if self.path.startswith("/return/"):
            self.server.returns.append(unquote(self.path.removeprefix("/return/")))
            body = "<h1>Recorded</h1>"
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(f'<link rel="icon" href="data:,">{body}'.encode())

    def log_message(self, *_):
        pass

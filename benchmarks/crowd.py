"""Simulate participants for a load test, so cheaply that only the server's time is measured."""

import html
import json
import queue
import random
import re
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import NamedTuple, Protocol
from urllib.parse import urlencode, urlsplit

import numpy as np

STUDY_SECONDS = 600
_RADIO = re.compile(r'type="radio" name="(\w+)" value="([^"]*)"')
_GIVE_UP_AFTER = 10


class Person:
    """A Person fetches and submits pages, without the styles and scripts that a browser fetches."""

    def __init__(self, port: int, link: Callable[[str], str]) -> None:
        self._port, self._link = port, link
        self.path = self.page = ""
        self._actions = self._redraws = 0

    @property
    def finished(self) -> bool:
        return bool(self.path) and "<form" not in self.page

    def step(self) -> None:
        """Enter the study or submit the current page, and wait until the next page is there."""
        body: str | None = None
        if self.path:
            path = self.path
            answers = self._answers()
            body = urlencode(answers)
            if "/Choices/" in path:
                self._send_choices(answers)
            if 'id="action-note"' in self.page:
                self._post_actions([])  # The page's script asks for news before it sends the form.
        else:
            path = self._link(uuid.uuid4().hex)
        connection = HTTPConnection("127.0.0.1", self._port, timeout=60)
        try:
            while True:
                headers = {"Content-Type": "application/x-www-form-urlencoded"}
                connection.request("GET" if body is None else "POST", path, body, headers)
                reply = connection.getresponse()
                page = reply.read().decode()
                if reply.status not in (302, 303, 307):
                    break
                target = urlsplit(reply.headers["Location"])
                path = target._replace(scheme="", netloc="").geturl()
                body = None
        finally:
            connection.close()
        if reply.status != 200 or body is not None or 'class="alert"' in page:
            raise HTTPException(f"{path} answered {reply.status}, or refused the page")
        self.path, self.page = path, page

    def send_action(self, kind: str, item: str = "", value: str = "", field: str = "") -> str:
        """Send one action from the current page, and return the reply."""
        self._actions += 1
        action = {"kind": kind, "item": item, "value": value, "field": field}
        return self._post_actions([action | {"sender": "a", "count": self._actions}])

    def _post_actions(self, actions: Sequence[Mapping[str, object]]) -> str:
        action_request = {
            "step": re.findall(r'name="step" value="([^"]*)"', self.page)[0],
            "redraws": self._redraws,
            "actions": actions,
        }
        while True:
            with closing(HTTPConnection("127.0.0.1", self._port, timeout=60)) as connection:
                path = f"/study-actions/{self.path.split('/')[2]}"
                connection.request("POST", path, json.dumps(action_request).encode())
                reply = connection.getresponse()
                news = reply.read().decode()
            if reply.status != 429:
                break
            time.sleep(1)  # A browser, too, waits and tries again.
        if reply.status != 200:
            raise HTTPException(f"An action was answered with {reply.status}")
        self._redraws = json.loads(news).get("redraws", self._redraws)
        return news

    def _send_choices(self, answers: dict[str, str]) -> None:
        """Send each of the page's choices but the last by itself, as the page's script does."""
        for field in [name for name in answers if name.startswith("choice_")][:-1]:
            self.send_action("choose", value=f"{answers[field]}:3000", field=field)

    def _answers(self) -> dict[str, str]:
        """Return random answers that the current page accepts."""
        options: dict[str, list[str]] = {}
        for name, value in _RADIO.findall(self.page):
            options.setdefault(name, []).append(value)
        values = {name: random.choice(offered) for name, offered in options.items()}
        values |= dict(re.findall(r'name="(step|rank_\d+)" value="([^"]*)"', self.page))
        if boxes := re.findall(r'name="boxes" value="([^"]*)"', self.page):
            values |= {"boxes": "|".join(boxes[:5]), "without_scripts": "yes"}
        if "/AboutYou/" in self.path:
            values |= {"q1": random.choice(["female", "male"]), "q2": "34"}
        if "/Practice/" in self.path:
            (target,) = re.findall("select “(.*)”", self.page)
            titles = re.findall('class="item-title"[^>]*>(.*?)<', self.page)
            place = list(map(html.unescape, titles)).index(html.unescape(target))
            values["choice_1"] = options["choice_1"][place]
        return values | {"consent": "yes", "confirm": "yes"}

    def finish(self) -> int:
        """Go through the rest of the study, and return the number of steps that it took."""
        steps = 0
        while not self.finished:
            self.step()
            steps += 1
        return steps


class Stepper(Protocol):
    """A Stepper is someone who makes one request after another, such as a Person."""

    @property
    def finished(self) -> bool: ...

    def step(self) -> None: ...


class Load(NamedTuple):
    """A Load holds the 95th percentile of the waits in seconds, and counts errors and steps."""

    p95: float
    errors: int
    steps: int

    @property
    def held(self) -> bool:
        return self.p95 < 1 and not self.errors


class Crowd:
    """A Crowd holds people spread evenly over the study, and replaces whoever finishes."""

    def __init__(self, newcomer: Callable[[], Stepper], size: int, steps: float) -> None:
        self._newcomer, self._steps = newcomer, steps
        self._idle: queue.SimpleQueue[Stepper] = queue.SimpleQueue()
        people = [newcomer() for _ in range(size)]
        for number, person in enumerate(people):
            for _ in range(number % int(steps)):
                person.step()
        for person in random.sample(people, size):
            self._idle.put(person)

    def work(self, people: int, seconds: float) -> Load:
        """Send steps at the rate of so many people, and return how the server coped.

        Steps fall due at random times, however slow the server is.
        """
        rng = np.random.default_rng(people)
        count = rng.poisson(people * self._steps / STUDY_SECONDS * seconds)
        schedule = time.monotonic() + np.sort(rng.uniform(0, seconds, count))
        with ThreadPoolExecutor(200) as pool:
            jobs = []
            for due in schedule:
                time.sleep(max(due - time.monotonic(), 0))
                jobs.append(pool.submit(self._step, due))
        waits = [job.result() for job in jobs]
        done = [wait for wait in waits if wait is not None]
        p95 = float(np.percentile(done or [np.inf], 95))
        return Load(p95, errors=len(waits) - len(done), steps=count)

    def _step(self, due: float) -> float | None:
        """Let one person take a step, and return the wait in seconds, or None if it failed."""
        if time.monotonic() - due > _GIVE_UP_AFTER:
            return None
        person = self._idle.get()
        try:
            person.step()
        except (OSError, HTTPException):
            self._idle.put(self._newcomer())
            return None
        self._idle.put(self._newcomer() if person.finished else person)
        return time.monotonic() - due

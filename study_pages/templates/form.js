"use strict";
// Defines what every page's scripts share: the form, its keys and the page's clock.
var form = document.getElementById("form"); // Not const: oTree's browser bots declare it again.

// All times are read from this clock. It starts when the page has arrived, and stands still while
// the page waits for the server, so that a slow server does not look like a slow person.
let waitedMs = performance.now();
let waitingSince = null;
const pageTime = () => (waitingSince ?? performance.now()) - waitedMs;
const millisecondsSince = (start) => Math.round(pageTime() - start);

function stopPageTime() {
  waitingSince ??= performance.now();
}

function resumePageTime() {
  waitedMs += performance.now() - (waitingSince ?? performance.now());
  waitingSince = null;
}

// Enter would send the page, although the person may only have meant to tick a box or to react.
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("[type=checkbox], [name^=react_]")) return;
  event.preventDefault();
  event.target.click();
});

// The back button leads to the current page again, so the earlier page's scroll position is useless.
history.scrollRestoration = "manual";
addEventListener("pageshow", (event) => event.persisted && location.reload());

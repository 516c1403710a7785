"use strict";
// What every page's scripts share.
var form = document.getElementById("form"); // Not const: oTree's browser bots declare it again.

// The clock of all that a page measures. It starts when the page is there, and stands still while
// the page waits for the server, so that a slow server does not look like a slow person.
let waitedMs = performance.now();
let waitingSince = null;
const pageTime = () => (waitingSince ?? performance.now()) - waitedMs;
const millisecondsSince = (start) => Math.round(pageTime() - start);

function stopPageTime() {
  waitingSince ??= performance.now();
}

function resumePageTime() {
  waitedMs += performance.now() - waitingSince;
  waitingSince = null;
}

document.documentElement.classList.add("scripted");
// Back leads to the current page, to which the earlier page's position would mean nothing.
history.scrollRestoration = "manual";
addEventListener("pageshow", (event) => event.persisted && location.reload());

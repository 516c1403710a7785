// Sends the form without leaving the page, so that neither a lost connection nor a refusal leads to
// one of the browser's own error pages. Sending twice is safe: the server takes each page once.
const SAY_SENDING_MS = 1500;
const ALLOW_RESENDING_MS = 10000;
const GIVE_UP_MS = 60000;
const sendingNote = document.getElementById("sending-note");
let attempt = null; // The request under way. It lasts until the next page has replaced this one.

// Returns whether the browser is on its way to another page.
async function send(signal) {
  await window.catchUpWithServer?.(); // A page's actions come before the page.
  if (!form.dispatchEvent(new Event("caught-up", { cancelable: true }))) return false;
  const reply = await fetch(location.href, {
    method: "POST",
    body: new URLSearchParams(new FormData(form)),
    headers: { "X-Redirect": "by-script" },
    signal,
  });
  if (reply.status >= 500) throw new Error(reply.statusText);
  if (reply.status === 204) {
    location.assign(reply.headers.get("Location"));
    return true;
  }
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (!page.getElementById("problems")) {
    form.submit(); // The reply is a notice, which the browser should show itself.
    return true;
  }
  copyMessages(page);
  form.elements.answers_checked.value = page.forms.form.elements.answers_checked.value;
  saveDraft();
  if (lastTap) coverTap(lastTap);
  return false;
}

function showSendingNote(text) {
  sendingNote.textContent = text;
  sendingNote.scrollIntoView({ block: "nearest" });
}

function sayWhyUnsent(text) {
  const actions = form.querySelector(".actions");
  form.querySelector(".unsent")?.remove();
  actions.before(newMessage("alert unsent", text));
  actions.scrollIntoView({ block: "nearest" });
}

function beginAttempt() {
  const own = { request: new AbortController(), mayBeRepeated: false };
  const after = (ms, action) => setTimeout(() => attempt === own && action(), ms);
  // Whoever presses again has waited already, and needs to see at once that it had an effect.
  after(attempt ? 0 : SAY_SENDING_MS, () => showSendingNote(sendingNote.dataset.sending));
  after(ALLOW_RESENDING_MS, () => {
    own.mayBeRepeated = true;
    showSendingNote(sendingNote.dataset.slow);
  });
  after(GIVE_UP_MS, () => own.request.abort());
  attempt?.request.abort();
  form.querySelector(".unsent")?.remove();
  form.classList.add("sending");
  stopPageTime();
  return (attempt = own);
}

function endAttempt() {
  attempt = null;
  sendingNote.textContent = "";
  form.classList.remove("sending");
  resumePageTime();
}

// This listens on the document, so that a page's own script can hold the form back first.
document.addEventListener("submit", async (event) => {
  if (event.defaultPrevented || event.target !== form) return;
  event.preventDefault();
  if (attempt && !attempt.mayBeRepeated) return;
  const own = beginAttempt();
  try {
    if (!(await send(own.request.signal))) endAttempt();
  } catch {
    if (attempt !== own) return;
    endAttempt();
    sayWhyUnsent(form.dataset.unsent);
  }
});

// An answer that is changed while the form is being sent would be lost. The style sheet blocks
// fingers and the mouse, and this function blocks the keyboard.
function holdAnswers(event) {
  if (!attempt || event.target.closest(".actions")) return;
  const changesAnswer = /^(.|Arrow.*)$/.test(event.key) && !event.ctrlKey && !event.metaKey;
  if (event.type === "keydown" && !changesAnswer) return;
  event.preventDefault();
  event.stopPropagation();
}
for (const type of ["keydown", "beforeinput", "click"]) form.addEventListener(type, holdAnswers, true);

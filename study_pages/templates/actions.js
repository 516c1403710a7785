// Sends what a person does on the page, in order, and shows what the server has stored.
// An action stays in the queue, and in local storage, until the server has answered for it. Sending
// it twice is safe: the server skips any `count` that it has had from this `sender`.
const MAX_ACTIONS_PER_REQUEST = 50;
const MAX_REQUEST_CHARACTERS = 8000;
const LOG_DELAY_MS = 5000;
const ASK_AGAIN_MS = 150;
const ACTION_TIMEOUT_MS = 20000;
const LONGEST_PAUSE_MS = 8000;
const actionNote = document.getElementById("action-note");
const queueKey = `${draftKey}:actions`;
const sender = Math.random().toString(36).slice(2, 14) || "0";
const actionQueue = storedActions();
const fieldsInUse = new Set(); // These are being changed, so no reply may reset them.
let actionsNumbered = 0;
let redrawsShown = Number(actionNote.dataset.redraws);
let awaitedAction = null; // The page waits for the fragment that this action leads to.
let awaitedSince = 0;
let wantsNews = false;
let delivery = null; // The promise of the requests under way.
let deliveryTimer;
let failedDeliveries = 0;

function storedActions() {
  try {
    return JSON.parse(localStorage.getItem(queueKey)) ?? [];
  } catch {
    return [];
  }
}

// Another tab may use the same key, so the stored queue is changed and never just replaced.
function changeStoredActions(change) {
  try {
    localStorage.setItem(queueKey, JSON.stringify(change(storedActions())));
  } catch {
    // With storage blocked the page still works; only a reload forgets.
  }
}

// `waits` says that the page's fragment will change. `later` lets a mere log wait for company.
function sendAction(action, { waits = false, later = false } = {}) {
  const ms = Math.min(Math.max(millisecondsSince(0), 0), 2 ** 31 - 1);
  const numbered = { ...action, sender, count: ++actionsNumbered, ms };
  actionQueue.push(numbered);
  fieldsInUse.delete(action.field);
  changeStoredActions((stored) => [...stored, numbered]);
  if (waits) beginWaiting(numbered);
  if (!later) deliverSoon(0);
  else if (!deliveryTimer) deliverSoon(LOG_DELAY_MS);
}

function beginWaiting(action) {
  if (!awaitedAction) awaitedSince = performance.now();
  awaitedAction = action;
  stopPageTime();
  document.getElementById("fragment").setAttribute("aria-busy", "true");
  actionNote.dataset.state ||= "waiting";
  actionNote.textContent = actionNote.dataset[actionNote.dataset.state];
}

function endWaiting() {
  if (awaitedAction) {
    const waited = form.elements.ms_waited;
    waited.value = Number(waited.value) + Math.round(performance.now() - awaitedSince);
    if (!attempt) resumePageTime();
    saveDraft();
  }
  awaitedAction = null;
  document.getElementById("fragment")?.removeAttribute("aria-busy");
}

function showActionNote(state) {
  actionNote.dataset.state = state;
  actionNote.textContent = state && actionNote.dataset[state];
}

function deliverSoon(ms) {
  clearTimeout(deliveryTimer);
  deliveryTimer = setTimeout(() => deliverActions().catch(() => {}), ms);
}

// Returns a promise that all actions are stored. If it fails, they are tried again by themselves.
function deliverActions() {
  clearTimeout(deliveryTimer);
  deliveryTimer = null;
  delivery ??= emptyQueue()
    .catch((error) => {
      failedDeliveries += 1;
      if (awaitedAction || actionQueue.some((action) => action.field)) showActionNote("offline");
      deliverSoon(Math.min(500 * 2 ** failedDeliveries, LONGEST_PAUSE_MS));
      throw error;
    })
    .finally(() => (delivery = null));
  return delivery;
}

// The form is sent only after this, or it could undo what was done on another device.
function catchUpWithServer() {
  wantsNews = true;
  return deliverActions();
}

async function emptyQueue() {
  while (actionQueue.length || awaitedAction || wantsNews) {
    wantsNews = false;
    const batch = actionQueue.slice(0, MAX_ACTIONS_PER_REQUEST);
    while (batch.length > 1 && JSON.stringify(batch).length > MAX_REQUEST_CHARACTERS) batch.pop();
    const reply = await postActions(batch);
    if (reply.status === 429 || reply.status >= 500) throw new Error(reply.statusText);
    const news = [200, 422].includes(reply.status) ? await reply.json() : {};
    failedDeliveries = 0;
    forgetActions(batch);
    // The study has gone on elsewhere. Sending the form leads there, and says what was not saved.
    if (reply.status === 409 && !attempt) return form.submit();
    if (news.paused) return location.reload();
    const isRefused = !reply.ok && batch.some((action) => action.field);
    showNews(news, isRefused);
    // An action from before a reload, or from another device, may have started the wait.
    if (news.waiting) beginWaiting(awaitedAction ?? {});
    else if (!actionQueue.includes(awaitedAction)) endWaiting();
    showActionNote(isRefused ? "refused" : awaitedAction ? "waiting" : "");
    if (news.waiting) await new Promise((done) => setTimeout(done, ASK_AGAIN_MS));
  }
}

function postActions(actions) {
  const request = new AbortController();
  setTimeout(() => request.abort(), ACTION_TIMEOUT_MS);
  return fetch(actionNote.dataset.url, {
    method: "POST",
    body: JSON.stringify({ step: form.elements.step.value, redraws: redrawsShown, actions }),
    keepalive: true, // It goes on when the tab is closed.
    signal: request.signal,
  });
}

const isUnsent = (name) => actionQueue.some((action) => action.field === name);

// From here on the server knows these fields. A draft of them could hide a change on another device.
function forgetActions(answered) {
  const isAnswered = (one) => answered.some((other) => one.sender === other.sender && one.count === other.count);
  actionQueue.splice(0, answered.length);
  changeStoredActions((stored) => stored.filter((action) => !isAnswered(action)));
  const draft = storedDraft();
  for (const { field } of answered) if (!isUnsent(field)) delete draft[field];
  try {
    localStorage.setItem(draftKey, JSON.stringify(draft));
  } catch {
    // Then there is no draft.
  }
}

function showNews(news, isRefused) {
  if (news.fragment) {
    redrawsShown = news.redraws;
    showFragment(news.fragment);
  }
  let hasChanged = false;
  for (const field of namedFields()) {
    const value = news.values?.[field.name];
    const isTickable = field.type === "radio" || field.type === "checkbox";
    const isBeingTyped = !isTickable && !isRefused && field === document.activeElement;
    if (value === undefined || isUnsent(field.name) || fieldsInUse.has(field.name) || isBeingTyped) continue;
    const [property, saved] = isTickable ? ["checked", value.split("|").includes(field.value)] : ["value", value];
    hasChanged ||= field[property] !== saved;
    field[property] = saved;
  }
  if (!hasChanged) return;
  lastSeen = new FormData(form);
  form.dispatchEvent(new Event("restored"));
}

// An element with `data-keep` that is there already stays as it is, with whatever was opened in it.
function showFragment(html) {
  if (form.classList.contains("playing")) return location.reload(); // Players are set up once.
  const old = document.getElementById("fragment");
  const focused = document.activeElement;
  const [left, top] = [scrollX, scrollY];
  const fresh = document.createRange().createContextualFragment(html).getElementById("fragment");
  for (const part of fresh.querySelectorAll("[data-keep]")) {
    const kept = old.querySelector(`[data-keep="${part.dataset.keep}"]`);
    if (kept) part.replaceWith(kept);
  }
  if (awaitedAction) fresh.setAttribute("aria-busy", "true");
  old.replaceWith(fresh);
  restoreDraft();
  (focused.isConnected ? focused : document.getElementById(focused.id))?.focus({ preventScroll: true });
  scrollTo(left, top);
  form.dispatchEvent(new Event("redrawn"));
}

addEventListener("online", () => deliverSoon(0));
if (actionQueue.length) deliverSoon(0);

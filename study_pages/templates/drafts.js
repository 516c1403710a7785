// Keeps unsent answers across reloads and tabs. A tab writes only what was changed in it.
// Later scripts start from the restored fields, and get a "restored" event when another tab writes.
const draftKey = `recstudy:${form.dataset.participant}:${form.elements.step.value}`;
const sameValues = (some, others) => JSON.stringify(some) === JSON.stringify(others);
const namedFields = () => [...form.elements].filter((field) => field.name);
let lastSeen = new FormData(form);

function storedDraft() {
  try {
    return JSON.parse(localStorage.getItem(draftKey)) ?? {};
  } catch {
    return {};
  }
}

// `together` lists fields that make sense only as a whole, such as the places in a ranking.
function saveDraft(together = []) {
  const now = new FormData(form);
  const draft = storedDraft();
  for (const field of namedFields()) {
    const values = now.getAll(field.name);
    const changed = !sameValues(values, lastSeen.getAll(field.name));
    if (changed || together.includes(field)) draft[field.name] = values;
  }
  lastSeen = now;
  try {
    localStorage.setItem(draftKey, JSON.stringify(draft));
  } catch {
    // With storage blocked the page still works; only a reload forgets.
  }
}

// Returns the fields that it changed.
function restoreDraft() {
  const draft = storedDraft();
  const now = new FormData(form);
  const valuesOf = (field) => [].concat(draft[field.name]);
  const outdated = namedFields().filter(
    (field) => field.name in draft && !sameValues(valuesOf(field), now.getAll(field.name)),
  );
  for (const field of outdated) {
    if (field.type === "radio" || field.type === "checkbox") {
      field.checked = valuesOf(field).includes(field.value);
    } else {
      field.value = valuesOf(field)[0] ?? "";
    }
    unmark(field.closest(".question"));
  }
  lastSeen = new FormData(form);
  return outdated;
}

function followOtherTabs() {
  if (restoreDraft().length) form.dispatchEvent(new Event("restored"));
}

const isAnswer = (field) => (field.type === "radio" ? field.checked : field.type !== "hidden");
// A list of cards is one question, and far taller than the window.
const lastAnswered = restoreDraft().filter(isAnswer).pop()?.closest(".offer, .question");
addEventListener("load", () => lastAnswered?.scrollIntoView({ block: "center" }));
form.addEventListener("input", () => saveDraft());
addEventListener("storage", (event) => event.key === draftKey && followOtherTabs());
// A tab that the browser had put to sleep has missed those events.
document.addEventListener("visibilitychange", followOtherTabs);

// Sends each search, page and tick as an action. The field `favourites` holds what is ticked, and
// the boxes and the list only show it. So drafts, other tabs and other devices need just that field.
const TYPING_PAUSE_MS = 400;
const queryBox = document.getElementById("query");
const tickedField = form.elements.favourites;
const tickedArea = document.getElementById("ticked");
const tickedList = tickedArea.querySelector("ul");
const tally = document.getElementById("tally");
const resultsArea = () => document.getElementById("fragment");
const tickedLabels = () => JSON.parse(tickedField.value || "{}");
const typedQuery = () => queryBox.value.trim().replace(/\s+/g, " ");
let querySent = resultsArea().dataset.searched;
let typingTimer;
let goesToResults = false;

// Searching and browsing.

function search() {
  clearTimeout(typingTimer);
  typingTimer = null;
  if (typedQuery() === querySent) return;
  querySent = typedQuery();
  sendAction({ kind: "search", value: querySent }, { waits: true });
}

queryBox.addEventListener("input", () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(search, TYPING_PAUSE_MS);
});

// The box gets a form of its own, so that no keyboard's Enter can send the page.
const searchForm = document.createElement("form");
searchForm.id = "search-form";
form.after(searchForm);
queryBox.setAttribute("form", searchForm.id);
queryBox.removeAttribute("name"); // Nor is a query an answer, which would be drafted or flagged as pasted.
searchForm.addEventListener("submit", (event) => {
  event.preventDefault();
  search();
  if (matchMedia("(hover: none)").matches) queryBox.blur(); // A phone's keyboard hides the results.
});

form.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.name === "search") search();
  if (!["remove", "browse", "show_all"].includes(button?.name)) return;
  // Something else takes each of these buttons' place, and must not get the rest of a double tap.
  if (event.detail) setTimeout(() => coverTap({ x: event.clientX, y: event.clientY }));
  if (button.name === "remove") removeEntry(button);
  if (button.name === "browse") {
    goesToResults = true;
    sendAction({ kind: "browse", value: button.value }, { waits: true });
  }
  if (button.name === "show_all") {
    goesToResults = true;
    queryBox.value = "";
    search();
  }
});

form.addEventListener("redrawn", () => {
  showTicks();
  if (!typingTimer && !actionQueue.length) {
    querySent = resultsArea().dataset.searched; // Another device may have searched.
    if (typedQuery() !== querySent) queryBox.value = querySent;
  }
  const heading = document.getElementById("results");
  // The heading is read out when it gets the focus, which must not be lost with a card that is gone.
  if (goesToResults || document.activeElement === document.body) heading.focus({ preventScroll: true });
  else document.getElementById("announcement").textContent = heading.textContent;
  if (goesToResults) form.querySelector(".search").scrollIntoView({ block: "start" });
  goesToResults = false;
});

// Ticking.

function setTick(code, label) {
  const labels = tickedLabels();
  if (label === undefined) delete labels[code];
  else labels[code] = label;
  tickedField.value = Object.keys(labels).length ? JSON.stringify(labels) : "";
  saveDraft();
  sendAction({ kind: label === undefined ? "untick" : "tick", item: code, field: tickedField.name });
  unmark(tickedArea);
  showTicks();
}

form.addEventListener("change", ({ target: box }) => {
  if (box.type !== "checkbox") return;
  if (!box.checked) return setTick(box.value);
  if (Object.keys(tickedLabels()).length >= Number(tickedArea.dataset.most)) {
    box.checked = false;
    tally.lastElementChild.textContent = tickedArea.dataset.full;
    tally.classList.add("full");
    return;
  }
  setTick(box.value, box.dataset.label);
  tickedList.scrollTo(document.dir === "rtl" ? -tickedList.scrollWidth : tickedList.scrollWidth, tickedList.scrollHeight);
});

function removeEntry(button) {
  const entry = button.parentElement;
  const neighbour = entry.nextElementSibling ?? entry.previousElementSibling;
  (neighbour?.firstElementChild ?? tally).focus({ preventScroll: true });
  setTick(button.value);
}

function newEntry(code, label) {
  const button = Object.assign(document.createElement("button"), { type: "button", name: "remove", value: code });
  button.setAttribute("aria-label", tickedArea.dataset.remove.replace("{item}", () => label));
  button.append(Object.assign(document.createElement("bdi"), { textContent: label }));
  const entry = document.createElement("li");
  entry.append(button);
  return entry;
}

function showTicks() {
  const labels = tickedLabels();
  for (const button of form.querySelectorAll("#search, #fragment button, #ticked button")) button.type = "button";
  for (const box of resultsArea().querySelectorAll("[type=checkbox]")) {
    box.removeAttribute("name");
    box.checked = box.value in labels;
  }
  // Entries that stay are left alone, so that they keep the focus.
  for (const button of tickedList.querySelectorAll("button")) {
    if (!(button.value in labels)) button.parentElement.remove();
  }
  Object.keys(labels).forEach((code, place) => {
    if (!tickedList.querySelector(`[value="${code}"]`)) tickedList.insertBefore(newEntry(code, labels[code]), tickedList.children[place]);
  });
  const count = tickedArea.dataset.count.replace("{count}", Object.keys(labels).length);
  if (count === tally.firstElementChild.textContent) return;
  tally.firstElementChild.textContent = count;
  tally.lastElementChild.textContent = tickedArea.dataset.howMany;
  tally.classList.remove("full");
}

form.elements.without_scripts.remove();
form.addEventListener("restored", showTicks);
showTicks();

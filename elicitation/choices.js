// Shows one set at a time. A set counts as confirmed once its time is noted.
// Each choice is sent as it is made, and the last one with the form.
const sets = [...form.querySelectorAll(".choice-set")];
const timeField = (set) => set.querySelector("input[type=hidden]");
const isOpen = (set) => !set.querySelector(":checked") || !timeField(set).value;
let current;
let shownAt;

function show(set) {
  current = set;
  shownAt = pageTime();
  for (const other of sets) other.hidden = other !== set;
  set.style.marginTop = 0;
}

function askForChoice() {
  const text = document.getElementById("sets").dataset.required;
  if (!current.querySelector(".error")) mark(current, newMessage("error", text));
  showQuestion(current);
}

function showFirstOpenSet() {
  const set = sets.find(isOpen) ?? sets[sets.length - 1];
  if (set !== current) show(set);
}

form.addEventListener("submit", (event) => {
  if (!current.querySelector(":checked")) {
    event.preventDefault();
    askForChoice();
    return;
  }
  timeField(current).value ||= millisecondsSince(shownAt);
  saveDraft();
  const next = sets.find(isOpen);
  if (next) {
    event.preventDefault();
    const { name, value } = current.querySelector(":checked");
    sendAction({ kind: "choose", field: name, value: `${value}:${timeField(current).value}` });
    show(next);
    next.querySelector("legend").focus({ preventScroll: true });
    if (next.getBoundingClientRect().top < 0) next.scrollIntoView({ block: "start" });
  }
});

form.addEventListener("restored", showFirstOpenSet);
showFirstOpenSet();

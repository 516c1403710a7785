// Opens a term's tooltip by hover, focus or tap, and notes each opening.
// The mouse and the Tab key also cross terms on their way elsewhere. So what they open counts only
// once it has stayed open, or when the person confirms it by a click or a key.
const STAY_MS = { hover: 500, focus: 1000, tap: 0 };
const panel = document.getElementById("explanation");
const openings = form.elements.openings;
const tipOf = (term) => document.getElementById(`tip-${term.dataset.term}`);
let openTerm = null;
let pressedWith = null;
let unconfirmed = null; // The opening that does not count yet.
let closing, confirming;

function closeTip() {
  clearTimeout(closing);
  unconfirmed = null;
  if (openTerm) tipOf(openTerm).hidden = true;
  openTerm = null;
}

function confirmOpening() {
  if (unconfirmed && openings.value.split(" ").length < Number(panel.dataset.limit)) {
    openings.value += ` ${unconfirmed}`;
    saveDraft();
  }
  unconfirmed = null;
}

function openTip(term, trigger) {
  clearTimeout(closing);
  if (term === openTerm) return;
  closeTip();
  openTerm = term;
  const tip = tipOf(term);
  tip.hidden = false;
  const frame = panel.getBoundingClientRect();
  const words = term.getBoundingClientRect();
  const rightmost = frame.width - tip.offsetWidth - 12;
  tip.style.top = `${words.bottom - frame.top + 4}px`;
  tip.style.left = `${Math.max(12, Math.min(words.left - frame.left, rightmost))}px`;
  unconfirmed = `${term.dataset.term}:${trigger}:${millisecondsSince(0)}`;
  clearTimeout(confirming);
  confirming = setTimeout(confirmOpening, STAY_MS[trigger]);
}

// The person has asked for this tooltip by a tap or a key, or asks to have it closed.
function toggleTip(term, trigger) {
  if (term === openTerm && !unconfirmed) return closeTip();
  openTip(term, trigger);
  confirmOpening();
}

// A short delay lets the pointer travel from the term onto its tooltip.
function closeSoon(event) {
  if (event.pointerType === "mouse") closing = setTimeout(closeTip, 150);
}

for (const tip of panel.querySelectorAll(".tip")) {
  tip.hidden = true;
  tip.addEventListener("pointerenter", () => clearTimeout(closing));
  tip.addEventListener("pointerleave", closeSoon);
}
for (const term of panel.querySelectorAll(".term")) {
  term.addEventListener("pointerenter", (e) => e.pointerType === "mouse" && openTip(term, "hover"));
  term.addEventListener("pointerleave", closeSoon);
  // A tap also focuses the term, and must count once.
  term.addEventListener("focus", () => pressedWith || openTip(term, "focus"));
  term.addEventListener("click", () => (pressedWith === "mouse" ? confirmOpening() : toggleTip(term, "tap")));
  term.addEventListener("blur", () => term === openTerm && closeTip());
  term.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    toggleTip(term, "focus");
  });
}
document.addEventListener("pointerdown", (event) => {
  pressedWith = event.pointerType;
  if (!event.target.closest(".term, .tip")) closeTip();
});
document.addEventListener("keydown", (event) => {
  pressedWith = null;
  if (event.key === "Escape") closeTip();
});

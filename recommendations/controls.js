// Sends each change of a control, and so has the list redrawn.
const SETTLING_MS = 250; // A slider that is moved by the arrow keys passes many values on its way.
const controls = document.getElementById("controls");
const unsettledControls = new Map();

function sendControl(field) {
  clearTimeout(unsettledControls.get(field));
  unsettledControls.delete(field);
  const value = new FormData(form).getAll(field).join("|");
  window.reportSpells?.();
  sendAction({ kind: "adjust", field, value }, { waits: true });
}

controls.addEventListener("change", ({ target }) => {
  if (!target.closest(".slider")) return sendControl(target.name);
  clearTimeout(unsettledControls.get(target.name));
  unsettledControls.set(target.name, setTimeout(sendControl, SETTLING_MS, target.name));
  fieldsInUse.add(target.name);
});
controls.addEventListener("input", ({ target }) => fieldsInUse.add(target.name));
controls.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input")) return;
  event.preventDefault(); // Enter in a control must not send the page.
  if (event.target.type === "text") sendControl(event.target.name);
});

// Nobody should answer for a list that they have not seen, whichever device has asked for it.
const listShown = () => document.getElementById("fragment").dataset.drawing;
let listAtContinue;
form.addEventListener("submit", () => {
  if (!attempt) listAtContinue = listShown();
  [...unsettledControls.keys()].forEach(sendControl);
});
form.addEventListener("caught-up", (event) => {
  if (listShown() === listAtContinue) return;
  event.preventDefault();
  sayWhyUnsent(controls.dataset.changed);
});
form.addEventListener("redrawn", () => {
  const note = document.getElementById("controls-note");
  note.textContent = "";
  setTimeout(() => (note.textContent = document.getElementById("too-few")?.textContent ?? note.dataset.updated), 100);
});

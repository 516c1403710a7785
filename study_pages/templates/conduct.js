// Notes how long the page was out of focus, and how many characters were pasted into which field.
// The pasted text itself is not kept, and nothing is known of what happens outside this page.
// A page that has not been touched yet may lack the focus though it is being read.
let awaySince = document.hidden ? pageTime() : null;

function noteAbsence(isStillAway) {
  if (awaySince !== null) {
    form.elements.away.value = Number(form.elements.away.value) + millisecondsSince(awaySince);
    saveDraft();
  }
  awaySince = isStillAway ? pageTime() : null;
}

function notePaste(field, transfer) {
  const characters = [...(transfer?.getData("text") ?? "")].length;
  if (!characters || !field.matches?.("textarea, input") || !/^\w{1,40}$/.test(field.name)) return;
  const record = form.elements.pasted;
  const pastes = record.value.split(" ").filter(Boolean).map((paste) => paste.split(":"));
  if (pastes.length < record.dataset.limit) pastes.push([field.name, millisecondsSince(0), 0]);
  const last = pastes[pastes.length - 1];
  last[2] = Number(last[2]) + characters;
  record.value = pastes.map((paste) => paste.join(":")).join(" ");
  saveDraft();
}

addEventListener("blur", () => noteAbsence(true));
addEventListener("focus", () => noteAbsence(false));
document.addEventListener("visibilitychange", () => noteAbsence(document.hidden));
form.addEventListener("paste", (event) => notePaste(event.target, event.clipboardData));
form.addEventListener("drop", (event) => notePaste(event.target, event.dataTransfer));
form.addEventListener("submit", () => {
  noteAbsence(false);
  form.elements.away.value ||= 0; // Empty would mean that nothing was measured.
});

// Notes how long after the list appeared the pick was last changed.
const listShownAt = pageTime();

form.addEventListener("change", (event) => {
  if (event.target.name !== "pick") return;
  form.elements.ms_pick.value = millisecondsSince(listShownAt);
  saveDraft();
});

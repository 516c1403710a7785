// Sends each like, dislike or rating as it is given. An item has one reaction, even on two lists.
form.addEventListener("change", ({ target }) => {
  const [, item] = target.name?.match(/^react_(\d+)$/) ?? [];
  if (!item) return;
  const value = target.checked ? target.value : "";
  for (const field of form.querySelectorAll(`[name="${target.name}"]`)) field.checked = field.value === value;
  saveDraft();
  unmark(document.getElementById("how-to-react"));
  sendAction({ kind: "react", item, value, field: target.name });
});

// A rating is taken back as a like is, by pressing it again. A double click is no second press.
form.addEventListener("click", ({ target, detail }) => {
  const isPressedAgain = target.matches("[type=radio][name^=react_]") && lastSeen.get(target.name) === target.value;
  if (!isPressedAgain || detail > 1) return;
  target.checked = false;
  target.dispatchEvent(new Event("change", { bubbles: true }));
});

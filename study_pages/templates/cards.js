// Gives each description that is cut its button, which opens it in place or, in a narrow card, on a sheet.
const NARROWEST_TEXT_PIXELS = 200;
const sheetTemplate = document.getElementById("recstudy-sheet");
const isNarrow = (item) => item.querySelector(".item-text").clientWidth < NARROWEST_TEXT_PIXELS;

function updateMoreButton(description) {
  const item = description.closest(".item");
  const button = item.querySelector(".more");
  const isOpened = item.classList.contains("opened");
  button.hidden = !isOpened && description.scrollHeight <= description.clientHeight + 1;
  button.textContent = sheetTemplate.dataset[isOpened ? "less" : "more"];
  if (!isOpened && isNarrow(item)) {
    button.setAttribute("aria-haspopup", "dialog");
    button.removeAttribute("aria-expanded");
  } else {
    button.removeAttribute("aria-haspopup");
    button.setAttribute("aria-expanded", isOpened);
  }
  // What nobody can see, a screen reader must not say either.
  description.style.visibility = description.clientHeight ? "" : "hidden";
}

function openedCopyOf(item) {
  const copy = item.cloneNode(true);
  for (const part of copy.querySelectorAll(".more, .player")) part.remove();
  for (const part of copy.querySelectorAll("[id]")) part.removeAttribute("id");
  copy.classList.add("opened");
  copy.querySelector(".item-description").style.visibility = "";
  return copy;
}

function openSheet(item, opener) {
  const backdrop = sheetTemplate.content.firstElementChild.cloneNode(true);
  const content = backdrop.querySelector(".sheet-content");
  const closer = backdrop.querySelector("button");
  content.append(openedCopyOf(item));
  backdrop.querySelector(".sheet").setAttribute("aria-labelledby", item.querySelector(".item-title").id);

  function close() {
    backdrop.remove();
    document.body.classList.remove("sheet-open");
    opener.focus({ preventScroll: true });
  }

  backdrop.addEventListener("click", (event) => [backdrop, closer].includes(event.target) && close());
  backdrop.addEventListener("keydown", (event) => {
    if (event.key === "Escape") close();
    if (event.key !== "Tab") return;
    event.preventDefault(); // The focus stays on the sheet, which has only these two stops.
    (document.activeElement === closer ? content : closer).focus();
  });
  form.append(backdrop);
  document.body.classList.add("sheet-open");
  content.focus();
}

form.addEventListener("click", (event) => {
  const button = event.target.closest(".item-text > .more");
  if (!button) return;
  event.preventDefault(); // The button may lie in the label of an option.
  const item = button.closest(".item");
  if (!item.classList.contains("opened")) item.dispatchEvent(new Event("opened", { bubbles: true }));
  if (button.hasAttribute("aria-haspopup")) return openSheet(item, button);
  item.classList.toggle("opened");
  updateMoreButton(item.querySelector(".item-description"));
  if (!item.classList.contains("opened")) button.scrollIntoView({ block: "nearest" });
});

// This also runs when a hidden choice set appears, and when a phone is turned.
const descriptionSizes = new ResizeObserver((changes) => changes.forEach(({ target }) => updateMoreButton(target)));

function watchDescriptions() {
  descriptionSizes.disconnect();
  for (const description of form.querySelectorAll(".item-description")) descriptionSizes.observe(description);
}

form.addEventListener("redrawn", watchDescriptions);
watchDescriptions();

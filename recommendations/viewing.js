// Reports each spell for which an item is in view, and each description that is opened.
// An item is in view while half of its card is on the screen, or while it fills half of the screen.
// Time does not count while the tab is hidden or the list is being redrawn. Behind a sheet, it
// counts only for the item on the sheet.
const SHORTEST_SPELL_MS = 100; // An item that flies past has not been seen.
const cardsInView = new Set();
const inViewSince = new Map();
let itemLastOpened = null;

function endSpell(item) {
  const ms = millisecondsSince(inViewSince.get(item));
  inViewSince.delete(item);
  if (ms >= SHORTEST_SPELL_MS) sendAction({ kind: "view", item, value: String(ms) }, { later: true });
}

function updateSpells() {
  let items = [...cardsInView].map((card) => card.dataset.item);
  if (document.body.classList.contains("sheet-open")) items = [itemLastOpened];
  if (document.hidden) items = [];
  for (const item of [...inViewSince.keys()]) if (!items.includes(item)) endSpell(item);
  for (const item of items) if (!inViewSince.has(item)) inViewSince.set(item, pageTime());
}

// The server needs the times so far before it stores the page, or learns from it.
function reportSpells() {
  for (const item of [...inViewSince.keys()]) endSpell(item);
  updateSpells();
}

const cardPositions = new IntersectionObserver(
  (changes) => {
    for (const { target, intersectionRatio, intersectionRect } of changes) {
      const isInView = intersectionRatio >= 0.5 || intersectionRect.height >= innerHeight / 2;
      const isWideEnough = intersectionRect.width >= target.offsetWidth / 2;
      cardsInView[isInView && isWideEnough && target.isConnected ? "add" : "delete"](target);
    }
    updateSpells();
  },
  { threshold: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6] },
);

function watchCards() {
  cardPositions.disconnect();
  cardsInView.clear();
  for (const card of form.querySelectorAll("[data-item]")) cardPositions.observe(card);
  reportSpells();
}

form.addEventListener("opened", ({ target }) => {
  itemLastOpened = target.closest("[data-item]").dataset.item;
  sendAction({ kind: "open", item: itemLastOpened }, { later: true });
});
new MutationObserver(updateSpells).observe(document.body, { attributeFilter: ["class"] });
document.addEventListener("visibilitychange", () => {
  updateSpells();
  if (document.hidden) deliverActions().catch(() => {}); // The tab may never come back.
});
form.addEventListener("submit", () => {
  reportSpells();
  form.elements.ms_watched.value = millisecondsSince(0);
});
form.addEventListener("redrawn", watchCards);
watchCards();

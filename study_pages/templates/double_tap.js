// The second half of a double tap on Continue would hit whatever has taken the button's place: an
// option of the next set, or the button of the next page. So that spot is covered for a moment.
// The same holds for a card's buttons, which move or vanish, and leave an option in their place.
const DOUBLE_TAP_MS = 600;
const TAP_RADIUS_PIXELS = 48;
const TAP_KEY = "recstudy:tap";
let tapCover, lastTap;

// Without a spot, the whole window is covered.
function coverTap(spot) {
  tapCover?.remove();
  const cover = (tapCover = document.createElement("div"));
  cover.className = "tap-cover";
  if (spot) {
    cover.style.left = `${spot.x - TAP_RADIUS_PIXELS}px`;
    cover.style.top = `${spot.y - TAP_RADIUS_PIXELS}px`;
    cover.style.width = cover.style.height = `${2 * TAP_RADIUS_PIXELS}px`;
  }
  cover.addEventListener("mousedown", (event) => event.preventDefault()); // The focus stays.
  document.body.append(cover);
  setTimeout(() => cover.remove(), DOUBLE_TAP_MS);
}

document.addEventListener("click", (event) => {
  if (event.target === tapCover) return;
  tapCover?.remove();
  const isByPointer = event.detail > 0;
  const spot = { x: event.clientX, y: event.clientY };
  if (isByPointer && event.target.matches(".item-text > .more, .sheet-content + button, .sheet-backdrop")) coverTap(spot);
  lastTap = isByPointer && event.target.closest(".primary") ? spot : null;
  if (!lastTap) return;
  coverTap(lastTap);
  try {
    sessionStorage.setItem(TAP_KEY, JSON.stringify(lastTap));
  } catch {
    // With storage blocked, the next page covers all of itself.
  }
});

try {
  const onPageBefore = JSON.parse(sessionStorage.getItem(TAP_KEY));
  sessionStorage.removeItem(TAP_KEY);
  if (onPageBefore) coverTap(onPageBefore);
} catch {
  coverTap(null);
}

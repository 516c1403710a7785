// Orders the list by dragging, by its buttons, by picking a place, or by the arrow keys.
const list = document.getElementById("ranking");
const asShown = [...list.children];
const rankField = (row) => row.querySelector("input");
const placeOf = (row) => [...list.children].indexOf(row);
const REPEAT_MS = 1500;
let lastPress = null;

function noteOrder() {
  const rows = [...list.children];
  rows.forEach((row, place) => {
    rankField(row).value = row.querySelector("select").value = place + 1;
    const [up, down] = row.querySelectorAll("[data-step]");
    up.setAttribute("aria-disabled", place === 0);
    down.setAttribute("aria-disabled", place === rows.length - 1);
  });
  const unchanged = document.getElementById("unchanged");
  unchanged.hidden = rows.some((row, place) => row !== asShown[place]);
  if (unchanged.hidden) unmark(unchanged);
}

function sortByFields() {
  list.append(...[...asShown].sort((a, b) => rankField(a).value - rankField(b).value));
  noteOrder();
}

// The neighbour is what moves in the document, so the row keeps focus and the pointer.
function step(row, direction) {
  const neighbour = direction < 0 ? row.previousElementSibling : row.nextElementSibling;
  if (!neighbour) return;
  if (direction < 0) row.after(neighbour);
  else row.before(neighbour);
  noteOrder();
  saveDraft(asShown.map(rankField));
  const gaps = { item: row.querySelector(".item-title").textContent, number: placeOf(row) + 1 };
  const news = list.dataset.moved.replace(/\{(item|number)\}/g, (_, gap) => gaps[gap]);
  document.getElementById("announcement").textContent = news;
}

function stepInView(row, direction) {
  step(row, direction);
  row.scrollIntoView({ block: "nearest" });
}

function forgetPress() {
  clearTimeout(lastPress?.expiry);
  lastPress?.row.classList.remove("moved");
  lastPress?.standIn.remove();
  lastPress = null;
}

// A row moves away from under the finger, and the arrow of the row that takes its place would undo
// the move. So a copy of the pressed arrow stays behind for a moment, in the colour of its row,
// and moves that row further. Every other arrow moves the row that it is in.
function leaveStandIn(arrow, box) {
  const standIn = document.createElement("div");
  standIn.className = "stand-in";
  standIn.append(arrow.firstElementChild.cloneNode(true));
  for (const side of ["left", "top", "width", "height"]) standIn.style[side] = `${box[side]}px`;
  standIn.addEventListener("mousedown", (event) => event.preventDefault()); // The focus stays.
  standIn.addEventListener("click", () => pressArrow(arrow, box));
  list.after(standIn);
  return standIn;
}

// `box` is where a finger or the mouse pressed the arrow. The keyboard has none.
function pressArrow(arrow, box) {
  const row = arrow.closest("li");
  forgetPress();
  stepInView(row, Number(arrow.dataset.step));
  if (!box) return;
  row.classList.add("moved");
  arrow.focus({ preventScroll: true });
  const standIn = leaveStandIn(arrow, box);
  lastPress = { row, standIn, scrollY, expiry: setTimeout(forgetPress, REPEAT_MS) };
}

function placePicker(row) {
  const picker = document.createElement("select");
  picker.append(...asShown.map((_, place) => new Option(place + 1)));
  picker.setAttribute("aria-label", rankField(row).getAttribute("aria-label"));
  picker.tabIndex = -1; // Keyboard users have the arrow keys, so the Tab key skips this.
  picker.addEventListener("change", () => {
    const wanted = picker.selectedIndex;
    forgetPress();
    while (placeOf(row) !== wanted) stepInView(row, Math.sign(wanted - placeOf(row)));
  });
  return picker;
}

function drag(row, start) {
  const grabbedAt = start.clientY - row.getBoundingClientRect().top;
  const middle = (other) => other.getBoundingClientRect().top + other.offsetHeight / 2;
  let pointerY = start.clientY;
  let frame;

  function follow() {
    row.style.transform = "";
    const top = pointerY - grabbedAt;
    while (row.previousElementSibling && top < middle(row.previousElementSibling)) step(row, -1);
    const bottom = top + row.offsetHeight;
    while (row.nextElementSibling && bottom > middle(row.nextElementSibling)) step(row, 1);
    row.style.transform = `translateY(${top - row.getBoundingClientRect().top}px)`;
  }

  function scrollNearEdges() {
    if (pointerY < 48 && row.previousElementSibling) scrollBy(0, -8);
    if (pointerY > innerHeight - 48 && row.nextElementSibling) scrollBy(0, 8);
    follow();
    frame = requestAnimationFrame(scrollNearEdges);
  }

  forgetPress();
  row.setPointerCapture(start.pointerId);
  row.classList.add("held");
  row.onpointermove = (event) => {
    pointerY = event.clientY;
    follow();
    frame ??= requestAnimationFrame(scrollNearEdges);
  };
  row.onpointerup = row.onpointercancel = () => {
    cancelAnimationFrame(frame);
    row.onpointermove = row.onpointerup = row.onpointercancel = null;
    row.classList.remove("held");
    row.style.transform = "";
  };
}

for (const row of asShown) {
  rankField(row).type = "hidden";
  row.querySelector(".place").append(placePicker(row));
  row.addEventListener("keydown", (event) => {
    const direction = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!direction || event.target.closest(".player, .more")) return;
    event.preventDefault();
    forgetPress();
    stepInView(row, direction);
  });
  row.addEventListener("pointerdown", (event) => {
    const byMouse = event.pointerType === "mouse" && !event.target.closest("button, select, .player");
    const starts = event.button === 0 && (byMouse || event.target.closest(".grip"));
    if (starts && !list.querySelector(".held")) drag(row, event);
  });
}
list.addEventListener("click", (event) => {
  const arrow = event.target.closest("[data-step]");
  if (arrow) pressArrow(arrow, event.detail > 0 ? arrow.getBoundingClientRect() : null);
});
addEventListener("scroll", () => lastPress && scrollY !== lastPress.scrollY && forgetPress());
form.addEventListener("restored", sortByFields);
sortByFields();

// Ties each slider to the field that holds its answer, which is empty until the slider is touched.
// Other scripts see only that field: it fires "input" and "change", and the slider follows it.
const THUMB_WIDTH = 28; // As in sliders.css.
const answerOf = (range) => range.closest(".slider").querySelector("[name]");
const isSlider = (element) => element.matches(".slider [type=range]");
let sliderPress = null; // While a finger or the mouse is down: the slider, and its answer before.
let scrolledSlider = null; // The finger that is scrolling the page came down on this one.

function showSlider(range) {
  const question = range.closest(".slider");
  const isAnswered = answerOf(range).value !== "";
  if (isAnswered) range.value = answerOf(range).value;
  const reading = isAnswered ? range.value.replace(".", range.dataset.decimalMark) : "";
  question.classList.toggle("answered", isAnswered);
  question.querySelector(".reading b").textContent = reading;
  range.setAttribute("aria-valuetext", reading || range.dataset.noAnswer);
}

function showSliders() {
  for (const range of form.querySelectorAll(".slider [type=range]")) {
    if (range !== sliderPress?.range) showSlider(range);
  }
}

function answerBySlider(range, ...events) {
  answerOf(range).value = range.value;
  showSlider(range);
  for (const type of events) answerOf(range).dispatchEvent(new Event(type, { bubbles: true }));
}

function onSlider(type, handle) {
  form.addEventListener(type, (event) => isSlider(event.target) && handle(event.target, event), true);
}

for (const type of ["input", "change"]) {
  onSlider(type, (range, event) => {
    event.stopPropagation();
    if (range === scrolledSlider) return showSlider(range);
    if (sliderPress) sliderPress.hasMoved = true;
    answerBySlider(range, type);
  });
}
onSlider("pointerdown", (range) => (sliderPress = { range, before: answerOf(range).value }));

// A browser reports nothing of a tap where the unseen thumb rests, and iPhones ignore the line.
addEventListener("pointerup", (event) => {
  const { range, before, hasMoved } = sliderPress ?? {};
  sliderPress = null;
  if (!range || hasMoved || event.button) return;
  const box = range.getBoundingClientRect();
  const [length, span] = [box.width - THUMB_WIDTH, range.max - range.min];
  const fromLeft = (event.clientX - box.left - THUMB_WIDTH / 2) / length;
  const share = getComputedStyle(range).direction === "rtl" ? 1 - fromLeft : fromLeft;
  const isOnThumb = Math.abs(share - (range.value - range.min) / span) * length <= THUMB_WIDTH / 2;
  if (!isOnThumb) range.value = Number(range.min) + share * span;
  if (range.value !== before) answerBySlider(range, "input", "change");
});

// Some phones move the thumb as soon as a finger lands on the line, even if it only means to scroll.
addEventListener("pointercancel", () => {
  const { range, before, hasMoved } = sliderPress ?? {};
  sliderPress = null;
  if (!hasMoved) return;
  scrolledSlider = range;
  answerOf(range).value = before;
  if (before === "") range.value = (Number(range.min) + Number(range.max)) / 2;
  showSlider(range);
  saveDraft();
});
for (const type of ["touchend", "touchcancel"]) {
  addEventListener(type, () => setTimeout(() => (scrolledSlider = null)));
}

// The first press of an arrow shows the thumb in the middle, so that this answer takes no detour.
onSlider("keydown", (range, event) => {
  if (answerOf(range).value !== "" || !event.key.startsWith("Arrow")) return;
  event.preventDefault();
  answerBySlider(range, "input", "change");
});

form.addEventListener("restored", showSliders);
form.addEventListener("redrawn", showSliders);
showSliders();

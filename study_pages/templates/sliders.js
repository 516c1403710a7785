// Ties each slider to the field that holds its answer, which is empty until the slider is touched.
// Other scripts see only that field: it fires "input" and "change", and the slider follows it.
const THUMB_WIDTH = 28; // As in sliders.css.
const answerOf = (range) => range.closest(".slider").querySelector("[name]");
const isSlider = (element) => element.matches(".slider [type=range]");
let heldSlider = null;
let hasSliderMoved = false;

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
    if (range !== heldSlider) showSlider(range);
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
    hasSliderMoved = true;
    answerBySlider(range, type);
  });
}
onSlider("pointerdown", (range) => {
  heldSlider = range;
  hasSliderMoved = false;
});
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => (heldSlider = null));

// A browser reports nothing of a tap where the unseen thumb rests, and iPhones ignore the line.
onSlider("click", (range, event) => {
  if (hasSliderMoved) return;
  const box = range.getBoundingClientRect();
  const fromLeft = (event.clientX - box.left - THUMB_WIDTH / 2) / (box.width - THUMB_WIDTH);
  const share = getComputedStyle(range).direction === "rtl" ? 1 - fromLeft : fromLeft;
  // The click of a screen reader has no place.
  if (event.detail) range.value = Number(range.min) + share * (range.max - range.min);
  if (range.value !== answerOf(range).value) answerBySlider(range, "input", "change");
});
// The first press of an arrow shows the thumb in the middle, so that this answer takes no detour.
onSlider("keydown", (range, event) => {
  if (answerOf(range).value !== "" || !event.key.startsWith("Arrow")) return;
  event.preventDefault();
  answerBySlider(range, "input", "change");
});

form.addEventListener("restored", showSliders);
form.addEventListener("redrawn", showSliders);
showSliders();

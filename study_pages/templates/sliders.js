// Ties each slider to the field that holds its answer, which is empty until the slider is touched.
// Other scripts see only that field: it fires "input" and "change", and the slider follows it.
const THUMB_WIDTH = 28; // As in sliders.css.
const answerOf = (line) => line.closest(".slider").querySelector("[name]");
const isSlider = (field) => field.matches(".slider [type=range]");
let sliderPress = null; // While a finger or the mouse is down: the slider, and its answer before.
let scrolledSlider = null; // The finger that is scrolling the page came down on this one.

function showSlider(line) {
  const question = line.closest(".slider");
  const isAnswered = answerOf(line).value !== "";
  if (isAnswered) line.value = answerOf(line).value;
  const reading = isAnswered ? line.value.replace(".", line.dataset.decimalMark) : "";
  question.classList.toggle("answered", isAnswered);
  question.querySelector(".reading b").textContent = reading;
  line.setAttribute("aria-valuetext", reading || line.dataset.noAnswer);
}

function showSliders() {
  for (const line of form.querySelectorAll(".slider [type=range]")) {
    if (line !== sliderPress?.line) showSlider(line);
  }
}

function answerBySlider(line, ...events) {
  answerOf(line).value = line.value;
  showSlider(line);
  for (const type of events) answerOf(line).dispatchEvent(new Event(type, { bubbles: true }));
}

function onSlider(type, callback) {
  form.addEventListener(type, (event) => isSlider(event.target) && callback(event.target, event), true);
}

for (const type of ["input", "change"]) {
  onSlider(type, (line, event) => {
    event.stopPropagation();
    if (line === scrolledSlider) return showSlider(line);
    if (sliderPress) sliderPress.hasMoved = true;
    answerBySlider(line, type);
  });
}
onSlider("pointerdown", (line) => (sliderPress = { line, before: answerOf(line).value }));

// A browser reports nothing of a tap where the unseen thumb rests, and iPhones ignore the line.
addEventListener("pointerup", (event) => {
  const { line, before, hasMoved } = sliderPress ?? {};
  sliderPress = null;
  if (!line || hasMoved || event.button) return;
  const box = line.getBoundingClientRect();
  const [length, span] = [box.width - THUMB_WIDTH, line.max - line.min];
  const fromLeft = (event.clientX - box.left - THUMB_WIDTH / 2) / length;
  const share = getComputedStyle(line).direction === "rtl" ? 1 - fromLeft : fromLeft;
  const isOnThumb = Math.abs(share - (line.value - line.min) / span) * length <= THUMB_WIDTH / 2;
  if (!isOnThumb) line.value = Number(line.min) + share * span;
  if (line.value !== before) answerBySlider(line, "input", "change");
});

// Some phones move the thumb as soon as a finger lands on the line, even if it only means to scroll.
addEventListener("pointercancel", () => {
  const { line, before, hasMoved } = sliderPress ?? {};
  sliderPress = null;
  if (!hasMoved) return;
  scrolledSlider = line;
  answerOf(line).value = before;
  if (before === "") line.value = (Number(line.min) + Number(line.max)) / 2;
  showSlider(line);
  saveDraft();
});
for (const type of ["touchend", "touchcancel"]) {
  addEventListener(type, () => setTimeout(() => (scrolledSlider = null)));
}

// The first press of an arrow shows the thumb in the middle, so that this answer takes no detour.
onSlider("keydown", (line, event) => {
  if (answerOf(line).value !== "" || !event.key.startsWith("Arrow")) return;
  event.preventDefault();
  answerBySlider(line, "input", "change");
});

form.addEventListener("restored", showSliders);
form.addEventListener("redrawn", showSliders);
showSliders();

// Notes for each item how long its first rating took, counted from the answer before it.
let lastAnswerAt = pageTime();

form.addEventListener("change", (event) => {
  const time = event.target.closest(".question").querySelector("input[type=hidden]");
  if (time) time.value ||= millisecondsSince(lastAnswerAt);
  lastAnswerAt = pageTime();
  saveDraft();
});

// Shows and removes the error messages beside questions, and their summary above the form.
function newMessage(kind, text) {
  const message = document.createElement("p");
  message.className = kind;
  message.setAttribute("role", "alert");
  message.textContent = text;
  return message;
}

// Returns the element for which a screen reader should read out the question's message.
const controlOf = (question) =>
  question.matches("fieldset") ? question : question.querySelector("input, textarea, select");

function mark(question, message) {
  const legend = question.querySelector("legend, .legend");
  if (legend) legend.after(message);
  else question.prepend(message);
  question.setAttribute("data-invalid", "");
  if (message.id) controlOf(question)?.setAttribute("aria-describedby", message.id);
}

function unmark(question) {
  const message = question?.querySelector(".error");
  if (!message) return;
  message.remove();
  question.removeAttribute("data-invalid");
  controlOf(question)?.removeAttribute("aria-describedby");
  const summary = document.getElementById("problems");
  const link = summary?.querySelector(`a[href="#${message.id}"]`);
  if (!link) return;
  // The summary shrinks. Scroll so that the question stays in place, since not every browser does.
  const before = question.getBoundingClientRect().top;
  link.parentElement.remove();
  const left = summary.querySelectorAll("li").length;
  summary.querySelector(".count").textContent = summary.dataset.count.replace("{count}", left);
  if (!left) summary.remove();
  scrollBy(0, question.getBoundingClientRect().top - before);
}

function showQuestion(question) {
  question.querySelector("input:not([type=hidden]), textarea, select")?.focus({ preventScroll: true });
  // The message stands at the top of a question, which may be taller than the window.
  question.scrollIntoView({ block: question.offsetHeight > innerHeight - 96 ? "start" : "center" });
}

// Takes over the messages from `refused`, which is this same page as the server sent it back.
function copyMessages(refused) {
  document.getElementById("problems")?.remove();
  const marked = refused.querySelectorAll(".question");
  form.querySelectorAll(".question").forEach((question, index) => {
    unmark(question);
    const message = marked[index]?.querySelector(".error");
    if (message) mark(question, message);
  });
  const summary = refused.getElementById("problems");
  form.before(summary);
  location.replace("#problems");
  summary.focus();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("#problems a");
  const question = link && document.getElementById(link.hash.slice(1))?.closest(".question");
  if (!question) return;
  event.preventDefault();
  showQuestion(question);
});
form.addEventListener("input", (event) => unmark(event.target.closest(".question")));

// Asks for a feed's next batch by a button, or as soon as that comes into view.
function askForMore() {
  if (awaitedAction || attempt) return;
  window.reportSpells?.();
  sendAction({ kind: "more" }, { waits: true });
}

const feedEnd = new IntersectionObserver((changes) => changes.pop().isIntersecting && askForMore());

function watchFeedEnd() {
  feedEnd.disconnect();
  const button = document.getElementById("more-items");
  if (!button) return;
  button.hidden = false;
  button.addEventListener("click", askForMore);
  if ("endless" in button.dataset) feedEnd.observe(button);
}

form.addEventListener("redrawn", watchFeedEnd);
watchFeedEnd();

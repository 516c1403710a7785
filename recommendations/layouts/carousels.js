// Lets each row's two buttons scroll it by what is in view, and greys them out at its ends.
const towardEnd = document.dir === "rtl" ? -1 : 1;
const scrollBehavior = matchMedia("(prefers-reduced-motion: reduce)").matches ? "auto" : "smooth";

function setUpShelf(shelf) {
  const row = shelf.querySelector(".items");
  const [back, on] = shelf.querySelectorAll("[data-step]");

  function showPosition() {
    const scrolled = Math.abs(row.scrollLeft);
    const hiddenWidth = row.scrollWidth - row.clientWidth;
    back.setAttribute("aria-disabled", scrolled < 2);
    on.setAttribute("aria-disabled", scrolled > hiddenWidth - 2);
    shelf.classList.toggle("fits", hiddenWidth < 2);
  }

  for (const button of [back, on]) {
    button.addEventListener("click", () => {
      // Whole tiles only, so that none is passed over that was just partly in view.
      const tile = row.firstElementChild.offsetWidth + parseFloat(getComputedStyle(row).columnGap);
      const distance = tile * Math.max(Math.floor(row.clientWidth / tile), 1);
      row.scrollBy({ left: towardEnd * button.dataset.step * distance, behavior: scrollBehavior });
    });
  }
  // A browser scrolls only as far as the focused control, and leaves the rest of its tile cut off.
  row.addEventListener("keyup", (event) => {
    event.target.closest("li")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  row.addEventListener("scroll", showPosition);
  new ResizeObserver(showPosition).observe(row);
}

// A pick that a reload has restored may lie outside its row's view.
form.querySelector(".shelf [name=pick]:checked")?.closest("li").scrollIntoView({ block: "nearest", inline: "start" });
const setUpShelves = () => form.querySelectorAll(".shelf").forEach(setUpShelf);
form.addEventListener("redrawn", setUpShelves);
setUpShelves();

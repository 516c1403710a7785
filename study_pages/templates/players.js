// Notes each play as "when it began:how long it lasted", in the hidden field of its file.
// Skipped passages and muted sound do not count as played.
const listening = document.getElementById("listening").dataset;
const players = [...form.querySelectorAll(".player > [data-field]")];
const STALL_MS = 4000;
const stalled = new Set(); // These players have waited STALL_MS for their file.
const heldBack = new Set(); // These players have kept the person from going on.
const playsField = (player) => form.elements[player.dataset.field];
const playsOf = (player) =>
  playsField(player).value.split(" ").filter(Boolean).map((play) => play.split(":").map(Number));
const msLeft = (player) =>
  player.dataset.required - playsOf(player).reduce((sum, [, ms]) => sum + ms, 0);
const isSilent = (player) => player.matches("audio") && (player.muted || player.volume === 0);

// Returns the name of the note in `listening` that says what the person has to do now.
function noteFor(player) {
  if (player.error || stalled.has(player)) return "failed";
  if (msLeft(player) <= 0) return player.dataset.required > 0 ? "enough" : "";
  if (isSilent(player)) return "muted";
  return heldBack.has(player) && player.paused ? "play_first" : "more";
}

function showPlayerNote(player) {
  const note = player.nextElementSibling;
  const kind = noteFor(player);
  const text = (listening[kind] ?? "").replace("{seconds}", Math.ceil(msLeft(player) / 1000));
  if (note.firstChild?.textContent === text) return;
  const needsAction = ["failed", "muted", "play_first"].includes(kind);
  note.classList.toggle("wanting", needsAction);
  note.setAttribute("aria-live", needsAction ? "polite" : "off"); // A countdown is not read out.
  note.textContent = text;
  if (kind === "failed") note.append(retryButton(player));
}

// Unlike a reload, this does not lead to the browser's error page if the connection is still down.
function loadAgain(player) {
  const position = player.currentTime;
  stalled.delete(player);
  player.preload = "metadata";
  player.load();
  player.currentTime = position;
  showPlayerNote(player);
}

function retryButton(player) {
  const button = document.createElement("button");
  button.type = "button";
  button.textContent = listening.try_again;
  button.addEventListener("click", (event) => {
    event.preventDefault(); // The player may lie in the label of an option.
    loadAgain(player);
    player.focus();
    player.play().catch(() => {}); // The note tells of a failure.
  });
  return button;
}

// A connection that breaks off in mid-play raises no error for a long time.
function watchForStalls(player) {
  let timer;
  player.addEventListener("waiting", () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      stalled.add(player);
      showPlayerNote(player);
    }, STALL_MS);
  });
  for (const event of ["canplay", "playing", "emptied"]) {
    player.addEventListener(event, () => {
      clearTimeout(timer);
      stalled.delete(player);
      showPlayerNote(player);
    });
  }
}

const showPlayerNotes = () => players.forEach((player) => showPlayerNote(player));

function notePlayed(player, ms, beganAt) {
  const plays = playsOf(player);
  const isNew = !plays.some(([began]) => began === beganAt) && plays.length < listening.limit;
  if (isNew) plays.push([beganAt, 0]);
  (plays.find(([began]) => began === beganAt) ?? plays[plays.length - 1])[1] += ms;
  playsField(player).value = plays.map((play) => play.join(":")).join(" ");
  saveDraft();
  showPlayerNotes();
  if (players.every((each) => msLeft(each) <= 0)) unmark(document.getElementById("listening"));
}

function watchPlays(player) {
  let beganAt, position, checkedAt;
  const restart = () => ([position, checkedAt] = [player.currentTime, pageTime()]);
  player.addEventListener("play", () => {
    for (const other of players) if (other !== player) other.pause();
    // The controls pause while their slider is dragged: that is no new play.
    if (beganAt === undefined || !player.seeking || player.currentTime === 0) {
      beganAt = millisecondsSince(0);
    }
    restart();
  });
  player.addEventListener("seeking", restart);
  player.addEventListener("timeupdate", () => {
    const advanced = Math.round(1000 * (player.currentTime - position));
    const isSkip = player.seeking || advanced > millisecondsSince(checkedAt) * player.playbackRate + 500;
    if (advanced > 0 && beganAt !== undefined && !isSkip && !isSilent(player)) notePlayed(player, advanced, beganAt);
    restart();
  });
  for (const event of ["error", "play", "pause", "volumechange"]) {
    player.addEventListener(event, () => showPlayerNote(player));
  }
}

// This must run before a page's own script, which may hide these players to show the next ones.
function holdBackUntilPlayed(event) {
  const unfinished = players.filter((player) => player.offsetParent && msLeft(player) > 0);
  if (!unfinished.length) return players.forEach((player) => player.pause());
  event.preventDefault();
  event.stopPropagation();
  for (const player of unfinished) {
    heldBack.add(player);
    if (player.error) loadAgain(player);
    showPlayerNote(player);
  }
  unfinished[0].focus({ preventScroll: true });
  unfinished[0].scrollIntoView({ block: "center" });
}

// A file's length and first picture are fetched only once its player comes into view.
const playersInView = new IntersectionObserver((entries) => {
  for (const entry of entries) if (entry.isIntersecting) entry.target.preload = "metadata";
});
for (const player of players) {
  watchPlays(player);
  watchForStalls(player);
  playersInView.observe(player);
}
document.addEventListener("submit", holdBackUntilPlayed, true);
form.addEventListener("restored", showPlayerNotes);
showPlayerNotes();

// Asks the server whether the plug-in has finished, and then loads the page again. The server holds
// each request until it has news, so asking again at once costs it next to nothing.
const AFTER_AN_ERROR_MS = 3000;

async function waitForPlugin() {
  for (;;) {
    const reply = await fetch(location.href, { headers: { "X-Waiting": "yes" } }).catch(() => null);
    if (reply?.status === 204) return location.reload();
    // The connection may be gone, or the server may be restarting. The page stays as it is.
    if (reply?.status !== 202) await new Promise((resume) => setTimeout(resume, AFTER_AN_ERROR_MS));
  }
}
waitForPlugin();

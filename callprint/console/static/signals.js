// Shows new signals in an open queue, without a reload.
setInterval(async () => {
  const shown = document.querySelector("#live-signals");
  if (!shown || document.hidden || shown.contains(document.activeElement)) return;
  // The next round tries again, and the next page says what is wrong.
  const answer = await fetch(shown.dataset.source, { redirect: "manual" }).catch(() => null);
  if (answer?.status !== 200) return;
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  const fresh = page.querySelector("#live-signals");
  if (shown.querySelector("details[open]")) fresh.querySelector("details")?.setAttribute("open", "");
  shown.replaceWith(fresh);
}, 3000);

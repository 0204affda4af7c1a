// Keyboard shortcuts. Every page works without them.
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, select, input:not([type=radio])");
  // In the hold's form, it is the hold that is meant.
  const save = event.target.closest("form.hold")?.querySelector("button") ?? document.querySelector("#verdict .primary");
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && save) {
    event.preventDefault();
    save.click();
  } else if (event.key === "Escape") {
    event.target.blur();
  } else if (!typing && !event.ctrlKey && !event.metaKey && !event.altKey) {
    const rows = [...document.querySelectorAll("[data-row]")];
    const step = { j: 1, k: -1 }[event.key];
    const wanted = step
      ? rows[rows.indexOf(document.activeElement) + step]
      : [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === event.key);
    if (wanted) {
      event.preventDefault();
      wanted.focus();
      if (wanted.type === "radio" || "follow" in wanted.dataset) wanted.click();
    }
  }
});

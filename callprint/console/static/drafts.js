// Keeps what was typed on a case's page until it is saved: through a reload, Back, or a new login.
// It stays in this tab alone, and goes when its user logs out.
for (const done of document.querySelectorAll("[data-saved]")) sessionStorage.removeItem(done.dataset.saved);
document.querySelector("form.who")?.addEventListener("submit", () => sessionStorage.clear());

for (const form of document.querySelectorAll("form[data-draft]")) {
  const { draft: key, user } = form.dataset;
  // The hidden `seen` and `revision` are kept too: the words were written of the case as it was.
  const fields = [...form.elements].filter((one) => one.name && one.name !== "csrf" && one.type !== "submit");
  const isChoice = (field) => field.type === "radio" || field.type === "checkbox";
  const page = new URLSearchParams(location.search).get("revision");
  const keep = () => sessionStorage.setItem(key, JSON.stringify({ user, page, values: Object.fromEntries(new FormData(form)) }));
  const kept = JSON.parse(sessionStorage.getItem(key));

  if ("unsaved" in form.dataset) {
    keep();
  } else if (kept?.user === user && kept.page === page && fields.length) {
    for (const field of fields) {
      if (isChoice(field)) field.checked = kept.values[field.name] === field.value;
      else field.value = kept.values[field.name] ?? "";
    }
    const note = Object.assign(document.createElement("p"), { className: "aside kept" });
    const discard = Object.assign(document.createElement("button"), { type: "button", className: "plain", textContent: "Discard it" });
    discard.addEventListener("click", () => {
      sessionStorage.removeItem(key);
      location.replace(location.pathname + location.search);
    });
    note.append("You typed this earlier, and it is not saved.", discard);
    form.append(note);
  }
  form.addEventListener("input", keep);
  form.addEventListener("submit", keep);
}

const verdict = document.querySelector("form#verdict");
if (verdict) {
  // A form that was refused leaves its own address, and a reload would send it again.
  history.replaceState(null, "", location.pathname.replace(/\/(verdicts|hold)$/, "") + location.search);
  document.querySelector("form.hold")?.addEventListener("formdata", (event) => {
    for (const [name, value] of new FormData(verdict)) event.formData.set(name, value);
  });
}

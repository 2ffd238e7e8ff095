// New entries wait behind a button: one that slid in could take a press meant for another.
import { on } from "./dom.js";
import "./live.js";

const groups = document.getElementById("inbox-groups");
const seen = Number(groups.dataset.newest);

document.addEventListener("sayso:redrawn", () => {
  if (Number(groups.dataset.newest) <= seen) return;
  if (document.getElementById("entries")) document.getElementById("inbox-news").hidden = false;
  else location.reload();
});

for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  on(failure, "#entries form", (form) => {
    form.querySelector(".unsent")?.remove();
    const textContent = "That did not reach Sayso. Try again.";
    form.append(Object.assign(document.createElement("p"), { className: "field-error unsent", role: "alert", textContent }));
  });
}

document.addEventListener("keydown", (event) => {
  if (event.target.closest("input, select, textarea")) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
    return;
  }
  const step = { j: 1, k: -1 }[event.key];
  if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
  const entries = [...document.querySelectorAll(".inbox-entry")];
  const next = entries[entries.indexOf(event.target.closest(".inbox-entry")) + step];
  if (!next) return;
  next.tabIndex = -1;
  next.focus();
});

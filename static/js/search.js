// The search box: a combobox in a dialog. The focus stays in the input while the arrows choose.
import { enhance, on } from "./dom.js";

const PAUSE_MS = 120;

enhance("#finder", (dialog) => {
  const input = dialog.querySelector("input");
  const list = dialog.querySelector("[role=listbox]");
  const summary = dialog.querySelector("[data-summary]");
  const options = () => [...list.querySelectorAll("[role=option]")];
  const chosen = () => list.querySelector("[aria-selected=true]");
  let asking, answered;

  function choose(option) {
    chosen()?.setAttribute("aria-selected", "false");
    input.removeAttribute("aria-activedescendant");
    if (!option) return;
    option.setAttribute("aria-selected", "true");
    input.setAttribute("aria-activedescendant", option.id);
  }

  function show(html, whenEmpty) {
    list.innerHTML = html;
    list.scrollTop = 0;
    const { length } = options();
    input.ariaExpanded = String(length > 0);
    summary.textContent = length ? `${length} result${length === 1 ? "" : "s"}` : whenEmpty;
    choose(options()[0]);
  }

  async function ask(pause) {
    asking?.abort();
    const { signal } = (asking = new AbortController());
    await new Promise((resolve) => setTimeout(resolve, pause));
    try {
      const response = await fetch(`${dialog.dataset.source}?${new URLSearchParams({ q: input.value })}`, { signal });
      if (response.redirected) show("", "You are signed out. Reload the page to sign in.");
      else if (response.ok) show(await response.text(), "Nothing matches. Try fewer words.");
      else show("", "The search failed. Try again.");
    } catch {
      if (!signal.aborted) show("", "Sayso cannot be reached. Check your connection.");
    }
    return !signal.aborted;
  }

  function open(event) {
    event.preventDefault();
    event.stopPropagation();
    if (!dialog.open) dialog.showModal();
    input.select();
    answered = ask(0);
  }

  on("click", "[data-opens-search]", (_, event) => open(event));
  // On the way down, because the YAML editor would keep Ctrl-K for itself.
  document.addEventListener("keydown", (event) => {
    const isCommand = event.ctrlKey || event.metaKey;
    const isTyping = event.target.closest?.("input, textarea, select, [contenteditable]");
    if (isCommand ? event.key === "k" : event.key === "/" && !isTyping) open(event);
  }, true);
  input.addEventListener("input", () => (answered = ask(PAUSE_MS)));
  input.addEventListener("keydown", async (event) => {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && event.key !== "Enter") return;
    event.preventDefault();
    // Someone who types quickly means the results of what they typed, not those still in view.
    if (!(await answered) || !dialog.open) return;
    if (!step) return chosen()?.click();
    const all = options();
    choose(all.at((all.indexOf(chosen()) + step) % all.length));
    chosen()?.scrollIntoView({ block: "nearest" });
  });
  on("pointermove", "#finder [role=option]", choose);
  // A click on the backdrop has the dialog itself as its target.
  dialog.addEventListener("click", ({ target }) => {
    if (target === dialog || target.closest("[role=option]")) dialog.close();
  });
});

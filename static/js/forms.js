import { enhance, on } from "./dom.js";

// A second click on a slow form must not start a second run or make a second key.
on("submit", "form[method=post]", (form, event) => {
  if (form.hasAttribute("aria-busy")) event.preventDefault();
  else if (!event.defaultPrevented) form.setAttribute("aria-busy", "true");
});
addEventListener("pageshow", () => {
  for (const form of document.forms) form.removeAttribute("aria-busy");
});

// A form's problems may be below the fold, or in a part that is folded away.
document.querySelector("main [aria-invalid=true]:not(dialog *)")?.focus();
document.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);

// A filter applies as soon as it is picked. Arrow keys only look through the choices, so they wait for the button.
let isPointing = false;
on("pointerdown", "form.filters[role=search] select", () => (isPointing = true));
on("keydown", "form.filters[role=search] select", () => (isPointing = false));
on("change", "form.filters[role=search] select", (select) => isPointing && select.form.requestSubmit());

// <select data-browser-zone> starts on the browser's time zone.
enhance("select[data-browser-zone]", (select) => {
  // Browsers report some zones by an older name, so each option is resolved the same way.
  const resolved = (timeZone) => {
    try {
      return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
    } catch {
      return null;
    }
  };
  const here = resolved(undefined);
  const zones = [...select.options].map((option) => option.value);
  const match = zones.includes(here) ? here : zones.find((zone) => resolved(zone) === here);
  if (match) select.value = match;
});

// A page that answers a POST with something shown once. Reloading it must not post again.
enhance("[data-shown-once]", () => history.replaceState(null, "", location.href));

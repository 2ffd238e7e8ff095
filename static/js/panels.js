// Turns the stacked sections of <c-panels> into tabs.
import { enhance } from "./dom.js";

let count = 0;

enhance("[data-panels]", (group) => {
  const panels = [...group.children];
  const list = Object.assign(document.createElement("div"), { className: "tabs", role: "tablist" });
  const show = (chosen) =>
    panels.forEach((panel, index) => {
      panel.hidden = index !== chosen;
      list.children[index].ariaSelected = String(index === chosen);
      list.children[index].tabIndex = index === chosen ? 0 : -1;
    });

  panels.forEach((panel, index) => {
    const tab = Object.assign(document.createElement("button"), {
      id: `tab-${++count}`,
      type: "button",
      className: "tab",
      role: "tab",
      textContent: panel.querySelector(".panel-label").textContent,
    });
    tab.addEventListener("click", () => show(index));
    tab.addEventListener("keydown", (event) => {
      const place = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
      if (place === undefined) return;
      event.preventDefault();
      const next = (place + panels.length) % panels.length;
      show(next);
      list.children[next].focus();
    });
    panel.role = "tabpanel";
    panel.tabIndex = 0;
    panel.setAttribute("aria-labelledby", tab.id);
    list.append(tab);
  });
  group.prepend(list);
  show(0);
});

// Keeps the parts of a page that are marked data-live (each with an id) up to date, in place, so
// that the focus, a selection, an open dialog and a half-typed answer all stay as they are.
// data-live="SECONDS" also redraws by the clock, while the page is in view.
import { enhance } from "./dom.js";

// The parts of the frame that count what waits in the inbox.
const COUNTING = ["#sidebar > nav", ".topbar"];

const keyOf = (node) => `${node.nodeName} ${node.getAttribute?.("id") ?? ""} ${node.getAttribute?.("action") ?? ""}`;

function morph(old, fresh) {
  if (!(old instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches("form, dialog") || old.isEqualNode(fresh)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const spare = Map.groupBy(old.childNodes, keyOf);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(keyOf(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  let place = old.firstChild;
  for (const [kept, node] of pairs) {
    // Moving an element takes its focus away, so only text is moved out of an element's way.
    while (kept instanceof Element && place !== kept && place instanceof Text) {
      const text = place;
      place = place.nextSibling;
      text.remove();
    }
    if (kept) morph(kept, node);
    if (kept && kept === place) place = place.nextSibling;
    else old.insertBefore(kept ?? node, place);
  }
}

let latest = 0;

/** Resolves to whether the server gave the page. `byHand` is for a look that the member asked for. */
export async function redraw({ byHand = false } = {}) {
  const [mine, address] = [++latest, location.href];
  const response = await fetch(address, { headers: byHand ? {} : { "Sayso-Redraw": "1" } });
  if (!response.ok || response.redirected) return false;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (address !== location.href || (mine !== latest && !byHand)) return true;
  const parts = [...document.querySelectorAll("[data-live]")].map((part) => `#${part.id}`);
  for (const selector of [...parts, ...COUNTING]) {
    const [old, fresh] = [document, page].map((each) => each.querySelector(selector));
    if (old && fresh) morph(old, fresh);
  }
  document.title = page.title;
  document.dispatchEvent(new Event("sayso:redrawn"));
  return true;
}

const quietly = () => document.hidden || redraw().catch(() => {});

enhance("[data-live]:not([data-live=''])", (part) => {
  setInterval(quietly, part.dataset.live * 1000);
  document.addEventListener("visibilitychange", quietly);
});
// The server sends this with an answer to htmx that changed what the page counts.
document.addEventListener("sayso:changed", quietly);

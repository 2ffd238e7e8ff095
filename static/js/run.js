// Follows a run over its socket, and moves between its tabs, items and steps without a reload.
import { on } from "./dom.js";
import { redraw } from "./live.js";

const SHORTEST_PAUSE_MS = 400;
const LONGEST_RECONNECT_MS = 10_000;
const CLOCK_MS = 2000;
const IDLE_CLOCK_MS = 60_000;

const run = document.getElementById("run");
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const isGoing = () => "follows" in run.dataset;
let behind = false;
let drawing = false;

async function catchUp() {
  behind = true;
  if (drawing) return;
  drawing = true;
  while (behind && !document.hidden) {
    behind = false;
    const began = performance.now();
    await redraw().catch(() => (behind = true));
    const counting = "counting" in run.dataset;
    behind ||= counting;
    // A busy server takes longer to draw it, so it is asked less often.
    await pause(Math.max(counting ? 0 : SHORTEST_PAUSE_MS, (counting ? 1 : 4) * (performance.now() - began)));
  }
  drawing = false;
}

function connect(wait) {
  const url = new URL(`${run.dataset.follows}?brief=1&after=${run.dataset.after}`, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new WebSocket(url);
  socket.addEventListener("message", ({ data }) => {
    const { status, last } = JSON.parse(data);
    wait = 500;
    if (status !== run.dataset.status || last > run.dataset.after) catchUp();
  });
  socket.addEventListener("close", () => {
    setTimeout(() => isGoing() && connect(Math.min(wait * 2, LONGEST_RECONNECT_MS)), wait);
  });
}

async function show() {
  run.ariaBusy = "true";
  if (!(await redraw({ byHand: true }).catch(() => false))) location.reload();
  run.ariaBusy = null;
  const target = location.hash && document.getElementById(location.hash.slice(1));
  if (!target) return;
  const { top } = target.getBoundingClientRect();
  if (top < 0 || top > innerHeight * 0.7) target.scrollIntoView();
  if (!target.contains(document.activeElement)) target.focus({ preventScroll: true });
}

on("click", "#run a[href^='?']", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  show();
});
addEventListener("popstate", show);
document.addEventListener("visibilitychange", () => behind && catchUp());
// The time taken, and the bars, grow while a slow step writes nothing.
setInterval(() => run.dataset.status === "running" && catchUp(), CLOCK_MS);
setInterval(() => isGoing() && catchUp(), IDLE_CLOCK_MS);
if (isGoing()) connect(500);
if ("counting" in run.dataset) catchUp();

// Keeps a page up to date without moving or swapping what the person is about to use.

import { noteFocus } from "./focus.js";
import { showNotice } from "./notices.js";

const REFRESH_MS = 2000;
const AIMING_MS = 1200;
const main = document.querySelector("main");
let pointer = { isOnPage: false, movedAt: -Infinity };
let lastRequest = 0;
let shownHtml = main.innerHTML;

// An element is only ever reused for the same thing, so a control cannot change its target.
function key(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  const names = ["id", "data-key", "href", "action"].map((name) => node.getAttribute(name));
  return [node.nodeName, ...names].join(" ");
}

const holdsOpenForm = (node) =>
  node.nodeType === Node.ELEMENT_NODE && node.querySelector("[open] > form") !== null;

function copyAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "tabindex" && old === document.activeElement) continue;
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

// Makes `old` look like `fresh`, keeping the nodes that both have. A form stays as it is, but for
// the part of it that is marked `data-updates`.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.matches("form")) {
    const part = old.querySelector("[data-updates]");
    if (part) morph(part, fresh.querySelector("[data-updates]"));
    return;
  }
  copyAttributes(old, fresh);
  const spare = new Map();
  for (const child of old.childNodes) spare.set(key(child), [...(spare.get(key(child)) ?? []), child]);
  const pairs = [...fresh.childNodes].map((child) => [spare.get(key(child))?.shift(), child]);
  const gone = new Set([...spare.values()].flat());
  for (const child of gone) if (!holdsOpenForm(child)) child.remove();
  let place = old.firstChild;
  for (const [kept, child] of pairs) {
    // Text gives way to elements, because an element that is moved loses the focus.
    const givesWay = (node) => gone.has(node) || (kept?.nodeType === Node.ELEMENT_NODE && node.nodeType !== Node.ELEMENT_NODE);
    while (place && givesWay(place)) place = place.nextSibling;
    if (kept && kept === place) place = place.nextSibling;
    else old.insertBefore(kept ?? child, place);
    if (kept) morph(kept, child);
    else if (child.matches?.("[data-key]")) child.classList.add("arrived");
  }
}

// Whether the person may be about to click something, so that no row must move.
function isAimedAt() {
  if (performance.now() - pointer.movedAt < AIMING_MS || main.matches(":active")) return true;
  // Where rows are only added at the end, none can take the place of the one that is pointed at.
  if (!pointer.isOnPage || main.querySelector("[data-grows-at-end]")) return false;
  return main.querySelector(":is([data-key]:has(form), form, .tick):hover") !== null;
}

// Gives a function that scrolls the button under the mouse back to where it is now.
function notePointedAt() {
  const button = pointer.isOnPage && main.querySelector(":is(button, summary):hover");
  if (!button) return () => {};
  const top = button.getBoundingClientRect().top;
  return () => {
    if (button.checkVisibility?.()) scrollBy(0, button.getBoundingClientRect().top - top);
  };
}

function show(fresh) {
  const restoreFocus = noteFocus();
  const restoreScroll = notePointedAt();
  shownHtml = fresh.innerHTML;
  morph(main, fresh);
  restoreFocus();
  restoreScroll();
  document.dispatchEvent(new Event("updated"));
}

function showStatus(state, problem = "") {
  const banner = document.getElementById("connection");
  if (banner.textContent !== problem) banner.textContent = problem;
  banner.hidden = !problem;
  document.getElementById("held").hidden = true;
  const badge = document.getElementById("live");
  if (!badge) return;
  badge.textContent = state;
  badge.dataset.state = state;
}

// `now` is for what the person has asked for: it moves rows, and shows the server's notices.
// Gives whether the page is up to date.
export async function refresh({ now = false } = {}) {
  const request = ++lastRequest;
  let response, html;
  try {
    response = await fetch(location.href, { headers: now ? {} : { "X-Refresh": "1" } });
    html = await response.text();
  } catch {
    showStatus("", "Not updating: the server does not answer. Is mailbox serve running?");
    return false;
  }
  if (!response.ok) {
    const isNewServer = response.status === 401;
    const advice = isNewServer ? "open the new link that mailbox serve printed." : "reload the page to see why.";
    showStatus("", `Not updating: ${advice}`);
    return false;
  }
  if (!now && request !== lastRequest) return false;
  const isHeld = !now && isAimedAt();
  showStatus(isHeld ? "Paused" : "Live");
  const page = new DOMParser().parseFromString(html, "text/html");
  const fresh = page.querySelector("main");
  if (isHeld) {
    document.getElementById("held").hidden = fresh.innerHTML === shownHtml;
    return false;
  }
  show(fresh);
  if (now && page.querySelector(".toast")) showNotice(page.querySelector(".toast"));
  return true;
}

async function keepFresh() {
  showStatus("Live");
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) refresh();
  });
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (!document.hidden) await refresh();
  }
}

for (const type of ["pointermove", "pointerdown"]) {
  main.addEventListener(type, ({ pointerType }) => {
    pointer = { isOnPage: pointerType === "mouse", movedAt: performance.now() };
  });
}
main.addEventListener("pointerleave", () => (pointer.isOnPage = false));
if (document.getElementById("live")) keepFresh();

// Live updates and small comforts. Every page works without them.
"use strict";

const REFRESH_MS = 2000;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const regions = all("[data-live]");
const served = new Map(regions.map((region) => [region.id, region.innerHTML]));

function isInUse(region) {
  const selection = getSelection();
  const isSelected = !selection.isCollapsed && selection.containsNode(region, true);
  const hasDraft = all("textarea, [type=file]", region).some((field) => field.value);
  const isOpen = region.querySelector("details[open]");
  return isSelected || hasDraft || isOpen || region.matches(":active");
}

// The same control in the new content: by its id or its target, and which one of those it was.
function focusFinder(region) {
  const key = (element) => element.id || element.getAttribute("href") || element.tagName;
  const focused = document.activeElement;
  if (!region.contains(focused)) return () => null;
  const alike = () => all(focused.tagName, region).filter((e) => key(e) === key(focused));
  const place = alike().indexOf(focused);
  return () => alike()[place] ?? alike()[0];
}

function replace(region, fresh) {
  if (!fresh || fresh.innerHTML === served.get(region.id) || isInUse(region)) return;
  served.set(region.id, fresh.innerHTML);
  const known = new Set(all("[data-key]", region).map((item) => item.dataset.key));
  const findFocus = focusFinder(region);
  region.replaceChildren(...fresh.childNodes);
  for (const item of all("[data-key]", region)) {
    item.classList.toggle("arrived", !known.has(item.dataset.key));
  }
  findFocus()?.focus({ preventScroll: true });
}

function showConnection(problem) {
  const banner = document.getElementById("connection");
  if (banner.textContent !== problem) banner.textContent = problem;
  banner.hidden = !problem;
  for (const badge of all(".live")) badge.hidden = Boolean(problem);
}

async function refresh() {
  let response, html;
  try {
    response = await fetch(location.href, { headers: { "X-Refresh": "1" } });
    html = await response.text();
  } catch {
    return showConnection("Not updating: the server does not answer. Is mailbox serve running?");
  }
  if (response.status === 401) {
    return showConnection("Not updating: open the new link that mailbox serve printed.");
  }
  if (!response.ok) return showConnection("Not updating: reload the page to see why.");
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const region of regions) replace(region, page.getElementById(region.id));
  showConnection("");
}

async function keepFresh() {
  showConnection("");
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (!document.hidden) await refresh();
  }
}

function closePopovers(except) {
  for (const popover of all(".popover[open]")) {
    if (popover.contains(except)) continue;
    popover.open = false;
    if (!except) popover.querySelector("summary").focus();
  }
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea, select");
  const hasModifier = event.ctrlKey || event.metaKey;
  if (event.key === "/" && !isTyping && !hasModifier) {
    event.preventDefault();
    document.getElementById("q")?.select();
    document.getElementById("q")?.focus();
  } else if (event.key === "Enter" && hasModifier && event.target.matches("textarea")) {
    event.target.form.requestSubmit();
  } else if (event.key === "Escape") {
    closePopovers(null);
    document.querySelector(".toast")?.remove();
  }
});

document.addEventListener("click", async ({ target }) => {
  closePopovers(target);
  if (target.matches("[data-dismiss]")) target.closest(".toast").remove();
  if (target.matches("[data-copy]")) {
    await navigator.clipboard.writeText(document.getElementById(target.dataset.copy).textContent);
    target.textContent = "Copied";
    setTimeout(() => (target.textContent = "Copy"), 1500);
  }
});

// `toggle` does not bubble.
document.addEventListener(
  "toggle",
  ({ target }) => target.matches(".popover[open]") && target.querySelector("label input").focus(),
  true,
);

// A second click while the first is on its way would send the message twice.
document.addEventListener("submit", (event) => {
  if (event.target.method === "post" && event.target.ariaBusy === "true") event.preventDefault();
  event.target.ariaBusy = "true";
});
addEventListener("pageshow", () => all("form").forEach((form) => (form.ariaBusy = null)));

for (const button of all("[data-dismiss]")) button.hidden = false;
for (const button of all("[data-copy]")) button.hidden = !navigator.clipboard;
if (regions.length) keepFresh();

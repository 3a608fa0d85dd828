// Keyboard shortcuts, popovers and the Copy button. Every page works without scripts.

import "./forms.js";
import "./editing.js";
import "./ticking.js";
import { focusOn } from "./focus.js";
import { refresh } from "./live.js";
import { clearNotice } from "./notices.js";

function closePopovers(except) {
  for (const popover of document.querySelectorAll(".popover[open]")) {
    if (popover.contains(except)) continue;
    popover.open = false;
    if (!except) popover.querySelector("summary").focus();
  }
}

async function currentBlock() {
  if (!(await refresh({ now: true }))) throw new Error("the block may be out of date");
  return new Blob([document.getElementById("block").textContent], { type: "text/plain" });
}

async function copyBlock(button) {
  // A promise, because Safari lets a page write to the clipboard only during the click.
  const item = new ClipboardItem({ "text/plain": currentBlock() });
  const write = navigator.clipboard.write([item]);
  button.textContent = await write.then(() => "Copied", () => "Not copied");
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea, select");
  const hasModifier = event.ctrlKey || event.metaKey;
  if (event.key === "/" && !isTyping && !hasModifier) {
    event.preventDefault();
    document.getElementById("q")?.select();
    document.getElementById("q")?.focus();
  } else if (event.key === "Escape") {
    closePopovers(null);
    clearNotice();
  }
});

document.addEventListener("click", ({ target }) => {
  closePopovers(target);
  if (target.matches("[data-dismiss]")) clearNotice();
  if (target.matches("[data-copy]")) copyBlock(target);
  const fold = target.closest("summary")?.parentElement;
  if (fold?.matches(":not([open]):has(> form)")) {
    clearNotice(); // it is about something else, and could lie over this form
    requestAnimationFrame(() => {
      fold.querySelector("form").scrollIntoView({ block: "nearest" });
      fold.querySelector("textarea, input:not([type])")?.focus();
    });
  }
});

document.documentElement.classList.add("scripted");
for (const button of document.querySelectorAll("[data-copy]")) button.hidden = !window.ClipboardItem;
if (!location.hash) document.querySelector(".message.chosen")?.scrollIntoView();
// A form on another page has led here, and the keyboard goes on from its outcome.
if (document.querySelector(".toast") && !document.querySelector("[autofocus]")) {
  focusOn(document.getElementById(location.hash.slice(1)) ?? document.querySelector("main"));
}

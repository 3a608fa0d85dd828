// The notice at the bottom of the window, which is about the last thing that the person did.

import { focusOn } from "./focus.js";

const notices = document.getElementById("notices");
const bottom = document.getElementById("bottom");
let focusedBefore = null;

// Tells the browser how far to scroll something for it to be clear of the notice.
function noteHeight() {
  document.documentElement.style.setProperty("--bottom-height", `${bottom.offsetHeight}px`);
}

export function showNotice(toast) {
  const focused = document.activeElement;
  const { top, bottom: end } = focused.getBoundingClientRect();
  notices.replaceChildren(toast);
  noteHeight();
  const wasInView = top >= 0 && end <= innerHeight;
  if (wasInView) focused.scrollIntoView({ block: "nearest" });
}

export function clearNotice() {
  if (notices.contains(document.activeElement)) {
    focusOn(focusedBefore?.isConnected ? focusedBefore : document.querySelector("main"));
  }
  notices.replaceChildren();
}

notices.addEventListener("focusin", ({ relatedTarget }) => {
  if (!notices.contains(relatedTarget)) focusedBefore = relatedTarget;
});
noteHeight();
new ResizeObserver(noteHeight).observe(bottom);

// Forms are sent without leaving the page, so a refusal costs neither words nor attachments.

import { discard } from "./drafts.js";
import { refresh } from "./live.js";

function showRefusal(form, refusal) {
  form.querySelector(".refusal")?.remove();
  const shown = document.importNode(refusal, true);
  if (form.matches("[data-draft]")) form.querySelector(".send").before(shown);
  else document.getElementById("notices").replaceChildren(asToast(shown));
  shown.scrollIntoView({ block: "nearest" });
}

function asToast(refusal) {
  const toast = document.getElementById("toast").content.firstElementChild.cloneNode(true);
  toast.prepend(refusal);
  return toast;
}

// After a form was accepted: go to `address`, or update this page if that is where it leads.
async function showOutcome(form, address) {
  discard(form);
  form.parentElement.removeAttribute("open");
  const next = new URL(address, location.href);
  const isThisPage = next.pathname === location.pathname && next.search === location.search;
  if (!isThisPage) return location.assign(next);
  await refresh({ now: true });
  document.getElementById(next.hash.slice(1))?.scrollIntoView({ block: "nearest" });
}

async function send(form) {
  let response, text;
  try {
    const request = { method: "POST", body: new FormData(form), headers: { "X-In-Place": "1" } };
    response = await fetch(form.getAttribute("action"), request);
    text = await response.text();
  } catch {
    text = "";
  }
  if (text && response.ok) return showOutcome(form, JSON.parse(text).location);
  const page = new DOMParser().parseFromString(text, "text/html");
  const unanswered = document.getElementById("unanswered").content.firstElementChild;
  showRefusal(form, page.querySelector(".refusal") ?? unanswered);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (form.ariaBusy === "true") return; // a second click would send the message twice
  form.ariaBusy = "true";
  await send(form).finally(() => (form.ariaBusy = null));
});

document.addEventListener("click", (event) => {
  // After the first click of two, another button may lie under the pointer.
  if (event.detail > 1 && event.target.matches("form[method=post] button")) event.preventDefault();
  if (event.target.matches("[data-discard]")) {
    discard(event.target.form);
    location.reload();
  }
});

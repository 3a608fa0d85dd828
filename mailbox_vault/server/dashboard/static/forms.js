// Forms are sent without leaving the page, so a refusal costs neither words nor attachments.

import { discard, noteSent } from "./drafts.js";
import { refresh } from "./live.js";
import { clearNotice, showNotice } from "./notices.js";
import { fromTemplate } from "./templates.js";

function showRefusal(form, refusal) {
  clearNotice(); // another form may have been accepted while this one was on its way
  form.querySelector(".refusal")?.remove();
  const shown = document.importNode(refusal, true);
  if (form.matches("[data-draft]")) {
    form.querySelector(".send").before(shown);
    shown.scrollIntoView({ block: "nearest" });
  } else {
    const toast = fromTemplate("toast");
    toast.prepend(shown);
    showNotice(toast);
  }
}

function closeFold(form) {
  const fold = form.parentElement;
  if (!fold?.matches("details")) return;
  if (form.contains(document.activeElement)) fold.querySelector("summary").focus({ preventScroll: true });
  fold.open = false;
}

// After a form was accepted: go to `address`, or update this page if that is where it leads.
async function showOutcome(form, address) {
  closeFold(form);
  const next = new URL(address, location.href);
  const isThisPage = next.pathname === location.pathname && next.search === location.search;
  if (!isThisPage) return location.assign(next);
  await refresh({ now: true });
  document.getElementById(next.hash.slice(1))?.scrollIntoView({ block: "nearest" });
}

async function send(form) {
  clearNotice();
  const keepWhatWasAdded = noteSent(form);
  let response, text;
  try {
    const request = { method: "POST", body: new FormData(form), headers: { "X-In-Place": "1" } };
    response = await fetch(form.getAttribute("action"), request);
    text = await response.text();
  } catch {
    text = "";
  }
  if (text && response.ok) {
    if (keepWhatWasAdded()) return refresh({ now: true }); // the person is still writing
    return showOutcome(form, JSON.parse(text).location);
  }
  const page = new DOMParser().parseFromString(text, "text/html");
  showRefusal(form, page.querySelector(".refusal") ?? fromTemplate("unanswered"));
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (form.ariaBusy === "true") return; // a second click would send the message twice
  form.ariaBusy = "true";
  await send(form).finally(() => (form.ariaBusy = null));
});

// In a form with a text, Enter goes on to the next thing to write, and only Ctrl+Enter sends.
document.addEventListener("keydown", (event) => {
  const field = event.target;
  if (event.key !== "Enter" || event.isComposing || !field.form?.querySelector("textarea")) return;
  if (event.ctrlKey || event.metaKey) {
    event.preventDefault();
    field.form.requestSubmit();
  } else if (field.matches("input:not([type=file])")) {
    event.preventDefault();
    const texts = [...field.form.querySelectorAll("input:not([type]), textarea")];
    if (texts.includes(field)) texts[texts.indexOf(field) + 1]?.focus();
  }
});

document.addEventListener("invalid", clearNotice, true);

document.addEventListener("click", (event) => {
  // After the first click of two, another button may lie under the pointer.
  if (event.detail > 1 && event.target.matches("form[method=post] button")) event.preventDefault();
  if (event.target.matches("[data-discard]")) {
    discard(event.target.form);
    location.reload();
  }
});

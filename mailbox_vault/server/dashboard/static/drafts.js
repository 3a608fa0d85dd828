// What is typed into a form stays in the browser's storage until it is sent or discarded.

import { filesOf, setFiles } from "./attachments.js";
import { fromTemplate } from "./templates.js";

const PREFIX = "mailbox-draft ";
const KEPT_MS = 7 * 24 * 3600 * 1000;
const restored = new WeakSet();

const keyOf = (form) => `${PREFIX}${document.body.dataset.vault} ${form.dataset.draft}`;
// `seen` is the version that an edit began from.
const fieldsOf = (form) => [...form.querySelectorAll("textarea, select, input:not([type]), [name=seen]")];

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null; // storage is switched off or full, and the form works without it
  }
}

function save(form) {
  const values = Object.fromEntries(fieldsOf(form).map((field) => [field.name, field.value]));
  const files = filesOf(form).map((file) => file.name);
  withStorage((store) => store.setItem(keyOf(form), JSON.stringify({ values, files, at: Date.now() })));
}

function restore(form) {
  restored.add(form);
  const draft = withStorage((store) => JSON.parse(store.getItem(keyOf(form))));
  if (!draft) return;
  for (const field of fieldsOf(form)) field.value = draft.values[field.name] ?? field.value;
  const note = fromTemplate("restored");
  if (draft.files.length) note.firstChild.after(` Attach again: ${draft.files.join(", ")}.`);
  form.prepend(note);
  if (form.parentElement.matches(".reply")) form.parentElement.open = true;
}

function restoreAll() {
  for (const form of document.querySelectorAll("form[data-draft]")) {
    if (!restored.has(form)) restore(form);
  }
}

// Remembers what a form holds as it is sent. The function that this gives is for when it has been
// accepted: it empties the form but for what was added meanwhile, and says whether anything was.
export function noteSent(form) {
  const sent = new Map(fieldsOf(form).map((field) => [field, field.value]));
  const sentFiles = filesOf(form);
  return () => {
    const newFiles = filesOf(form).filter((file) => !sentFiles.includes(file));
    const isChanged = [...sent].some(([field, value]) => field.value.trim() !== value.trim());
    if (!form.dataset.draft || (!isChanged && !newFiles.length)) {
      discard(form);
      return false;
    }
    if (form.elements.files) {
      // A message is gone once it is sent, whereas an edited text is saved whole each time.
      const body = form.elements.body;
      if (body.value.startsWith(sent.get(body))) body.value = body.value.slice(sent.get(body).length).trimStart();
      setFiles(form, newFiles);
    }
    removeNotes(form);
    form.prepend(fromTemplate("unsent"));
    save(form);
    return true;
  };
}

function removeNotes(form) {
  for (const note of form.querySelectorAll(".restored, .refusal")) note.remove();
}

export function discard(form) {
  if (form.dataset.draft) withStorage((store) => store.removeItem(keyOf(form)));
  form.reset();
  removeNotes(form);
}

document.addEventListener("input", ({ target }) => {
  if (target.form?.dataset.draft) save(target.form);
});
document.addEventListener("updated", restoreAll);
withStorage((store) => {
  for (const key of Object.keys(store).filter((key) => key.startsWith(PREFIX))) {
    if (Date.now() - JSON.parse(store.getItem(key)).at > KEPT_MS) store.removeItem(key);
  }
});
restoreAll();

// What is typed into a form stays in the browser's storage until it is sent or discarded.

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
  const files = [...(form.elements.files?.files ?? [])].map((file) => file.name);
  withStorage((store) => store.setItem(keyOf(form), JSON.stringify({ values, files, at: Date.now() })));
}

function restore(form) {
  restored.add(form);
  const draft = withStorage((store) => JSON.parse(store.getItem(keyOf(form))));
  if (!draft) return;
  for (const field of fieldsOf(form)) field.value = draft.values[field.name] ?? field.value;
  const note = document.getElementById("restored").content.firstElementChild.cloneNode(true);
  if (draft.files.length) note.firstChild.after(` Attach again: ${draft.files.join(", ")}.`);
  form.prepend(note);
  if (form.parentElement.matches(".reply")) form.parentElement.open = true;
}

function restoreAll() {
  for (const form of document.querySelectorAll("form[data-draft]")) {
    if (!restored.has(form)) restore(form);
  }
}

export function discard(form) {
  if (form.dataset.draft) withStorage((store) => store.removeItem(keyOf(form)));
  form.reset();
  for (const note of form.querySelectorAll(".restored, .refusal")) note.remove();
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

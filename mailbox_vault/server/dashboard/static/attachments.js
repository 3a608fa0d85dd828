// Files that are chosen one after another add up. A browser by itself keeps only the last choice.

import { fromTemplate } from "./templates.js";

const chosen = new WeakMap();

const isSame = (one, other) => ["name", "size", "lastModified"].every((fact) => one[fact] === other[fact]);

export const filesOf = (form) => chosen.get(form) ?? [];

export function setFiles(form, files) {
  chosen.set(form, files);
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  form.elements.files.files = transfer.files;
  form.querySelector(".chosen-files")?.replaceChildren(...files.map((file) => listItem(form, file)));
}

function listItem(form, file) {
  const item = fromTemplate("file");
  item.querySelector("span").textContent = file.name;
  const button = item.querySelector("button");
  button.setAttribute("aria-label", `Remove ${file.name}`);
  button.addEventListener("click", () => {
    setFiles(form, filesOf(form).filter((other) => other !== file));
    form.elements.files.focus();
    form.elements.files.dispatchEvent(new Event("input", { bubbles: true })); // for the draft
  });
  return item;
}

function addChoice({ target }) {
  if (target.type !== "file") return;
  const earlier = filesOf(target.form);
  const added = [...target.files].filter((file) => !earlier.some((other) => isSame(file, other)));
  setFiles(target.form, [...earlier, ...added]);
}

// While the event goes down, so that those who hear of it on its way up see all the files.
document.addEventListener("input", addChoice, true);
document.addEventListener("reset", ({ target }) => {
  if (target.elements.files) setFiles(target, []);
});
// A browser may put a choice back after Back or a reload.
addEventListener("pageshow", () => {
  for (const input of document.querySelectorAll("input[type=file]")) addChoice({ target: input });
});

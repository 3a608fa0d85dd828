// The box that ticks every row of a list, and shows whether all, some or none are ticked.

const boxesOf = (all) => [...all.form.elements].filter((field) => field.name === "ids");

function showTicks() {
  const all = document.querySelector("[data-tick-all]");
  if (!all) return;
  const ticks = boxesOf(all).map((box) => box.checked);
  all.checked = !ticks.includes(false);
  all.indeterminate = ticks.includes(true) && ticks.includes(false);
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-tick-all]")) {
    for (const box of boxesOf(target)) box.checked = target.checked;
  }
  showTicks();
});
document.addEventListener("updated", showTicks);

// On an agent's page, Copy is for the task in the field, whether or not it has been previewed.

const field = document.querySelector(".spawn [name=task]");

// Copy updates the page from its address, and then takes the block that it shows.
function putTaskInAddress() {
  const address = new URL(location.href);
  if (field.value.trim()) address.searchParams.set("task", field.value);
  else address.searchParams.delete("task");
  history.replaceState(null, "", address);
}

field.form.querySelector("[data-copy]").addEventListener("click", putTaskInAddress);

// Keeps the keyboard's focus nearby when the element that has it leaves the page.

// Also for an element that Tab passes over. Tab then goes on from it.
export function focusOn(element) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

// The row that holds the element and its neighbours, then the same for whatever holds that row.
// No button is among them, because a second Enter must not act on something else.
function placesAround(element) {
  const place = element.closest("[data-key]:not(form, label), article, section, main");
  if (!place) return [];
  const neighbours = [place.nextElementSibling, place.previousElementSibling];
  const rows = neighbours.filter((other) => other?.matches("[data-key]"));
  return [place, ...rows, ...placesAround(place.parentElement)];
}

// Gives a function to call after a change to the page.
export function noteFocus() {
  const focused = document.activeElement;
  const places = placesAround(focused);
  return () => {
    const candidates = [focused, document.getElementById(focused.id), ...places];
    const next = candidates.find((element) => element?.isConnected);
    if (next && next !== document.activeElement) focusOn(next);
  };
}

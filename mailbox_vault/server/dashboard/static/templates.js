// The pieces of HTML that scripts add to a page. `base.html` holds them.

export const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

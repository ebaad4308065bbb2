// Building the page. Strings only ever become text nodes, so no name can turn into markup.

export const $ = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Show or hide everything marked `data-when="condition"`, for each of the given conditions. */
export function reveal(conditions) {
  for (const element of document.querySelectorAll("[data-when]")) {
    if (element.dataset.when in conditions) element.hidden = !conditions[element.dataset.when];
  }
}

/** Replace the children only if they differ, so that an open menu or the focus is left alone. */
export function setChildren(parent, children) {
  const same =
    children.length === parent.children.length &&
    children.every((child, i) => child.isEqualNode(parent.children[i]));
  if (!same) parent.replaceChildren(...children);
}

/** Fill a menu with [value, text] pairs. */
export function setOptions(menu, options, chosen = menu.value) {
  setChildren(
    menu,
    options.map(([value, text]) => html("option", { value }, text ?? value)),
  );
  menu.value = chosen;
  if (menu.selectedIndex < 0) menu.selectedIndex = 0;
}

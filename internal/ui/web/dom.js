// Builds and updates elements. A string only ever becomes a text node.

/** @import { Child } from "./types.js" */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Props */

const svgTags = new Set(["svg", "path", "rect", "circle", "line", "title"]);
const handlers = /** @type {const} */ (["onclick", "oninput", "onchange", "onsubmit", "onkeydown"]);

/**
 * h makes an element from a selector such as "a.row.active". The prop `key`
 * tells it from its siblings when the list changes.
 * @param {string} selector
 * @param {Props} props
 * @param {Child[]} children
 * @returns {Element}
 */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = svgTags.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length > 0) element.classList.add(...classes);
  for (const [name, value] of Object.entries(props)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value !== false && value !== undefined)
      element.setAttribute(name === "key" ? "data-key" : name, value === true ? "" : String(value));
  }
  for (const node of nodesOf(children)) element.append(node);
  return element;
}

/** @param {Child} child @returns {Node[]} */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (child instanceof Node) return [child];
  return child || child === 0 ? [document.createTextNode(String(child))] : [];
}

/** @param {Node} node */
const identityOf = (node) =>
  node instanceof Element ? `${node.nodeName} ${node.getAttribute("data-key")}` : node.nodeName;

/**
 * patch gives parent the content, keeping the nodes that it can, so that an
 * update leaves focus, scrolling, a selection and half-typed text alone.
 * @param {Element} parent
 * @param {Child} content
 */
export function patch(parent, content) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of parent.childNodes) {
    const alike = spare.get(identityOf(node));
    if (alike) alike.push(node);
    else spare.set(identityOf(node), [node]);
  }
  const wanted = nodesOf(content).map((fresh) => {
    const kept = spare.get(identityOf(fresh))?.shift();
    if (kept) update(kept, fresh);
    return kept ?? fresh;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {Node} kept @param {Node} fresh */
function update(kept, fresh) {
  if (!(kept instanceof Element && fresh instanceof Element)) {
    if (kept.nodeValue !== fresh.nodeValue) kept.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of kept.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) kept.removeAttribute(name); // the reader opens a <details>
  }
  for (const { name, value } of fresh.attributes) {
    if (kept.getAttribute(name) !== value) kept.setAttribute(name, value);
  }
  if (kept instanceof HTMLElement && fresh instanceof HTMLElement) {
    for (const name of handlers) if (kept[name] !== fresh[name]) Object.assign(kept, { [name]: fresh[name] });
  }
  // A search box shows a part of the address, which Back or a link may have changed.
  if (kept instanceof HTMLInputElement && kept.type === "search" && kept !== document.activeElement)
    kept.value = kept.defaultValue;
  patch(kept, [...fresh.childNodes]);
}

/** @param {string} id of an element in index.html */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

// Draws the blocks that Python sends. Users' text only ever reaches textContent and attributes.
// Each other script adds its kinds: KINDS[kind](block, send) makes a node, and
// UPDATES[kind](node, block, send), where there is one, changes it in place.

const KINDS = {};
const UPDATES = {};

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function button(className, label, onClick, ...children) {
  const node = element("button", className, ...children);
  if (label) node.ariaLabel = label;
  node.disabled = !onClick;
  node.onclick = onClick;
  return node;
}

// Blocks that are as they were keep their nodes, and with them their zoom, scroll and focus.
function fill(parent, blocks, send) {
  const old = [...parent.children];
  blocks.forEach((block, place) => {
    const source = block.kind !== "group" && JSON.stringify(block); // a group compares its parts
    let node = old[place];
    if (source && node?.source === source) return;
    if (node?.kind === block.kind && UPDATES[block.kind]) {
      UPDATES[block.kind](node, block, send);
    } else {
      const focused = [...(node?.querySelectorAll("button") ?? [])].indexOf(document.activeElement);
      const wasFocused = node === document.activeElement;
      const fresh = KINDS[block.kind](block, send);
      node ? node.replaceWith(fresh) : parent.append(fresh);
      node = fresh;
      (wasFocused ? node : node.querySelectorAll("button")[focused])?.focus({ preventScroll: true });
    }
    Object.assign(node, { source, kind: block.kind });
  });
  for (const node of old.slice(blocks.length)) node.remove();
}

// Several times as fast as a reviver. Users' text cannot match, since its quotes are escaped.
const unpack = (packed, pictures) =>
  JSON.parse(packed.replace(/\{"\$picture":"(\w+)"\}/g, (_, key) => JSON.stringify(pictures[key])));

function draw(parent, blocks, send) {
  const root = parent.querySelector(":scope > .blocks") ?? parent.appendChild(element("div", "blocks"));
  root.send = send; // nodes that are kept must not call an older one
  fill(root, blocks.filter(Boolean), (go) => root.send(go));
  followPointer(root);
  applySpotlight();
}

KINDS.group = (block, send) => UPDATES.group(element("div"), block, send);
UPDATES.group = (node, { style, blocks }, send) => {
  if (node.className !== style) node.scrollTop = 0;
  node.className = style;
  fill(node, blocks, send);
  return node;
};

function span(part) {
  if (typeof part === "string") return part;
  if (part.bold) return element("b", "", part.bold);
  return Object.assign(element("dfn", "", part.term), { tabIndex: 0, tip: { about: part.help } });
}

KINDS.text = ({ spans, style }) => element("p", style, ...spans.map(span));

KINDS.button = ({ label, go, style, help }, send) => {
  const node = button(`action ${style}`, "", () => send(go), label);
  node.title = help;
  if (style === "pressed") node.ariaPressed = true;
  return node;
};

KINDS.table = ({ rows: [headings, ...rows], words, meanings = [] }) => {
  const terms = headings.map((term, i) => (meanings[i] ? span({ term, help: meanings[i] }) : term));
  const line = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const table = element("table", words ? "wordy" : "", line("th", terms), ...rows.map((row) => line("td", row)));
  return element("div", "scroller", table);
};

KINDS.dialog = ({ title, blocks, go }, send) => {
  const content = element("div", "column");
  fill(content, blocks, send);
  const close = button("action", "", () => node.close(), "Close");
  const node = element("dialog", "", element("header", "", element("h4", "grow", title), close), content);
  node.onclose = () => send(go);
  queueMicrotask(() => node.showModal());
  return node;
};

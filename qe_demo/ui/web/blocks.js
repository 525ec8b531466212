// Draws the blocks that Python sends. Users' text only ever reaches textContent and attributes.

const SIGNS = { relevant: "✓", wrong: "✗", ignored: "–" };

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
  node.title = node.ariaLabel = label;
  node.disabled = !onClick;
  node.onclick = onClick;
  return node;
}

function face({ src, name, label }) {
  if (!src) return element("span", "nameplate", element("b", "", name), label);
  return Object.assign(element("img"), { src, alt: "" });
}

function tile(item, send) {
  const { name, mark, rank, change, badge, caption, go, search } = item;
  const moved = change && `${change > 0 ? "▲" : "▼"}${Math.abs(change)}`;
  const about = [name, mark, item.about].filter(Boolean).join(", ");
  const main = button(
    "face",
    about,
    go && (() => send(go)),
    face(item),
    rank && element("span", "chip rank", rank),
    moved && element("span", "chip change", moved),
    (mark || badge) && element("span", "chip badge", [SIGNS[mark], badge].join(" ").trim()),
  );
  const node = element(
    "div",
    `tile ${mark || ""} ${item.selected ? "selected" : ""}`,
    main,
    search && button("chip search", `Search with ${name}`, () => send(search), "search"),
    caption && element("span", "caption", caption),
  );
  node.dataset.name = name;
  return node;
}

function pager({ label, previous, next }, send) {
  const step = (go, name, sign) => button("step", name, go && (() => send(go)), sign);
  return element("span", "pager", step(previous, "Previous page", "‹"), label, step(next, "Next page", "›"));
}

// The head of a ranking at a glance: a stripe for each place, and a frame around this page.
function barcode({ marks, start, size }, send) {
  const stripes = marks.map((mark, x) => {
    const height = mark === "relevant" ? 10 : 3;
    return shape("rect", { x: x + 0.1, y: 10 - height, width: 0.8, height, class: mark });
  });
  const frame = shape("rect", { x: start, y: -1.5, width: size, height: 13, class: "window" });
  const view = { viewBox: `0 -2 ${marks.length} 14`, preserveAspectRatio: "none", class: "barcode" };
  const title = shape("title", {}, `The first ${marks.length} places. Tall stripes are relevant.`);
  const node = shape("svg", view, title, frame, ...stripes);
  node.onclick = (event) => {
    const place = (event.offsetX / node.clientWidth) * marks.length;
    send({ page: Math.floor(place / size) + 1 });
  };
  return node;
}

function outlineBox(rect, [x1, y1, x2, y2]) {
  const sides = { x: x1, y: y1, width: x2 - x1, height: y2 - y1 };
  for (const [name, value] of Object.entries(sides)) rect.setAttribute(name, value);
}

function letDrag(svg, rect, [width, height], onBox) {
  const at = ({ clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    return [Math.min(Math.max(x, 0), width), Math.min(Math.max(y, 0), height)].map(Math.round);
  };
  svg.classList.add("draggable");
  svg.onpointerdown = (down) => {
    const [x, y] = at(down);
    let box;
    svg.setPointerCapture(down.pointerId);
    svg.onpointermove = (move) => {
      if (!box && Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) < 8) return;
      const [u, v] = at(move);
      box = [Math.min(x, u), Math.min(y, v), Math.max(x, u), Math.max(y, v)];
      outlineBox(rect, box);
    };
    svg.onpointerup = svg.onpointercancel = (up) => {
      svg.onpointermove = svg.onpointerup = null;
      if (up.type === "pointerup" && box && box[0] < box[2] && box[1] < box[3]) onBox(box);
    };
  };
}

const KINDS = {
  text: ({ text, style }) => element("p", style, text),

  gallery(block, send) {
    const heading = element(
      "header",
      "",
      element("h4", "", block.title),
      block.score && element("span", "score", block.score),
      element("span", "note", block.note),
      block.pager && pager(block.pager, send),
    );
    const tiles = element("div", `tiles ${block.layout}`, ...block.tiles.map((t) => tile(t, send)));
    return element(
      "section",
      block.half ? "half" : "",
      block.title && heading,
      block.barcode && barcode(block.barcode, send),
      block.tiles.length ? tiles : element("p", "note empty", block.empty),
    );
  },

  bars(block, send) {
    const rows = block.rows.map((row) => {
      const fill = element("span", `fill ${row.colour || ""}`);
      fill.style.width = `${100 * row.share}%`;
      const words = element("span", "words", element("span", "", row.text), element("b", "", row.value));
      const bar = element("div", "bar", words, element("span", "track", fill));
      return element("div", "bar-row", row.tile && tile(row.tile, send), bar);
    });
    return element("section", "bars", block.title && element("h4", "", block.title), ...rows);
  },

  picture({ src, size, box, drag, alt }, send) {
    const [width, height] = size;
    const rect = shape("rect", { class: "box" });
    if (box) outlineBox(rect, box);
    const view = { viewBox: `0 0 ${width} ${height}`, class: "picture", role: "img", "aria-label": alt };
    const svg = shape("svg", view, shape("image", { href: src, width, height }), rect);
    if (drag) letDrag(svg, rect, size, (corners) => send({ ...drag, box: corners.join(",") }));
    return svg;
  },

  matches({ photos, lines, outlines, width }) {
    const view = { viewBox: `0 0 ${width} 1`, class: "matches", role: "img", "aria-label": "Matches" };
    return shape(
      "svg",
      view,
      ...photos.map(({ src, x, width }) => shape("image", { href: src, x, width, height: 1 })),
      ...lines.map(({ ends: [x1, y1, x2, y2], style }) => shape("line", { x1, y1, x2, y2, class: style })),
      ...outlines.map((points) => shape("polygon", { points: points.join(" "), class: "box" })),
    );
  },

  table({ rows: [headings, ...rows], words }) {
    const line = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
    const table = element("table", words ? "wordy" : "", line("th", headings), ...rows.map((r) => line("td", r)));
    return element("div", "scroller", table);
  },
};

// Pointing at an image lights it up wherever else it appears.
function linkTwins(root) {
  root.onpointerover = root.onpointerleave = ({ target }) => {
    const name = target.closest(".tile")?.dataset.name;
    for (const node of root.querySelectorAll(".tile")) node.classList.toggle("twin", node.dataset.name === name);
  };
  root.addEventListener("focusin", root.onpointerover);
}

export default function ({ data, parentElement, setTriggerValue }) {
  const old = parentElement.querySelector(".blocks");
  const source = new TextDecoder().decode(data);
  if (old?.source === source) return;

  const send = (go) => setTriggerValue("go", go);
  const root = element("div", "blocks", ...JSON.parse(source).map((block) => KINDS[block.kind](block, send)));
  root.source = source;
  linkTwins(root);

  const focused = [...(old?.querySelectorAll("button") ?? [])].indexOf(parentElement.activeElement);
  const scrolled = old?.querySelector(".strip")?.scrollLeft;
  old ? old.replaceWith(root) : parentElement.append(root);
  root.querySelectorAll("button")[focused]?.focus({ preventScroll: true });
  const strip = root.querySelector(".strip");
  if (strip) {
    const left = strip.querySelector(".selected")?.offsetLeft ?? 0;
    const isInView = left >= scrolled && left < scrolled + strip.clientWidth;
    strip.scrollLeft = isInView ? scrolled : left - strip.clientWidth / 2;
  }
}

// A pivot graph: Plotly draws it once, and a button lies over each node. Zoom moves both as one.

const MAX_ZOOM = 8;
const FRAME = 260; // milliseconds that a step of the diffusion is shown for

// Fits `stage` into `view`, and lets the wheel, a drag and two fingers move it.
function letZoom(view, stage) {
  let [zoom, x, y] = [1, 0, 0];
  const place = () => {
    const [width, height] = [stage.offsetWidth, stage.offsetHeight];
    if (!width || !height) return; // not on the page yet
    const scale = zoom * Math.min(view.clientWidth / width, view.clientHeight / height);
    const [spareX, spareY] = [width * scale - view.clientWidth, height * scale - view.clientHeight];
    const within = (shift, spare) => Math.min(Math.max(shift, -Math.max(spare, 0) / 2), Math.max(spare, 0) / 2);
    [x, y] = [within(x, spareX), within(y, spareY)];
    stage.style.transform = `translate(${x - spareX / 2}px, ${y - spareY / 2}px) scale(${scale})`;
    view.classList.toggle("zoomed", zoom > 1);
  };
  const zoomBy = (factor, at) => {
    const { left, top, width, height } = view.getBoundingClientRect();
    const [u, v] = at ? [at.clientX - left - width / 2, at.clientY - top - height / 2] : [0, 0];
    const change = Math.min(Math.max(zoom * factor, 1), MAX_ZOOM) / zoom;
    [zoom, x, y] = [zoom * change, u + (x - u) * change, v + (y - v) * change];
    place();
  };
  view.addEventListener("wheel", (wheel) => {
    if (zoom === 1 && wheel.deltaY > 0) return; // leave it to scroll the page
    wheel.preventDefault();
    zoomBy(Math.exp(-wheel.deltaY / 400), wheel);
  }, { passive: false });

  const pointers = new Map();
  const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  view.onpointerdown = (down) => pointers.set(down.pointerId, down);
  view.onpointerup = view.onpointercancel = view.onpointerleave = (up) => pointers.delete(up.pointerId);
  view.onpointermove = (move) => {
    const last = pointers.get(move.pointerId);
    if (!last || (!view.hasPointerCapture(move.pointerId) && apart(move, last) < 6)) return;
    view.setPointerCapture(move.pointerId); // from here on it is a drag, and no click on a node
    const other = [...pointers.values()].find(({ pointerId }) => pointerId !== move.pointerId);
    pointers.set(move.pointerId, move);
    if (other) return zoomBy(apart(move, other) / apart(last, other), other);
    [x, y] = [x + move.clientX - last.clientX, y + move.clientY - last.clientY];
    place();
  };
  const observer = new ResizeObserver(place);
  for (const box of [view, stage]) observer.observe(box);
  return zoomBy;
}

function gauge({ learned, equal }) {
  const [filled, tick] = [element("span", "fill wrong"), element("span", "tick")];
  filled.style.width = `${100 * learned}%`;
  tick.style.left = `${100 * equal}%`;
  const share = (part) => `${(100 * part).toFixed(part < 0.1 ? 1 : 0)}%`;
  const words = ["Wrong pivots hold ", element("b", "", share(learned)), ` of the vote (${share(equal)} with equal trust)`];
  return element("span", "gauge note grow", element("span", "", ...words), element("span", "track", filled, tick));
}

KINDS.graph = (block, send) => {
  const [figure, overlay, stage] = [element("div", "figure"), element("div", "nodes"), element("div", "stage")];
  stage.append(figure, overlay);
  const view = element("div", "view", stage);
  const node = element("section", "graph", element("header"), view, element("footer"));
  Object.assign(node, { figure, overlay, stage, zoomBy: letZoom(view, stage) });
  return UPDATES.graph(node, block, send);
};

UPDATES.graph = (node, block, send) => {
  const { figure, overlay, stage, zoomBy } = node;
  const { width, height, xaxis, yaxis } = block.figure.layout;
  const scale = width / (xaxis.range[1] - xaxis.range[0]);
  const at = ([x, y]) => [(x - xaxis.range[0]) * scale, (yaxis.range[1] - y) * scale];
  Object.assign(stage.style, { width: `${width}px`, height: `${height}px` });

  const fullScreen = () => (document.fullscreenElement ? document.exitFullscreen() : node.requestFullscreen());
  node.firstChild.replaceChildren(
    element("h4", "", block.title),
    element("span", "note grow", block.note),
    button("action step", "Zoom out", () => zoomBy(1 / 1.6), "−"),
    button("action step", "Zoom in", () => zoomBy(1.6), "+"),
    document.fullscreenEnabled ? button("action quiet", "", fullScreen, "Full screen") : "",
  );
  node.lastChild.replaceChildren(
    block.score ? element("b", "score", block.score) : "",
    block.in_use ? element("span", "in-use", "in use") : "",
    block.gauge ? gauge(block.gauge) : "",
  );

  const chain = shape("polyline", { class: "way" });
  const handles = block.nodes.map(({ name, src, verdict, about, centre, go }, i) => {
    const handle = button("node", `${name}, ${about}`, () => go && send(go));
    const [[x, y], half] = [at(centre), block.halves.at(-1)[i] * scale];
    Object.assign(handle.style, { left: `${x - half}px`, top: `${y - half}px`, width: `${2 * half}px`, height: `${2 * half}px` });
    handle.dataset.name = name;
    handle.tip = { src, name, about: [verdict, about].filter(Boolean).join(". ") };
    return handle;
  });
  overlay.replaceChildren(shape("svg", { width, height }, chain), ...handles);
  node.drawChain = (names) => {
    const steps = names.map((name) => block.nodes.findLast((each) => each.name === name)).filter(Boolean);
    const points = steps.length ? [block.nodes[0], ...steps].map(({ centre }) => at(centre)) : [];
    chain.setAttribute("points", points.join(" "));
  };

  // A node is one shape and, if it has a photo, one image; `name` is its position.
  node.showStep = (frame) => {
    const { shapes, images, annotations } = block.figure.layout;
    const halves = block.halves[Math.min(frame, block.halves.length - 1)];
    const resized = (part) => {
      const [[x, y], half] = [block.nodes[part.name].centre, halves[part.name]];
      const side = (part.sizex * half) / block.halves.at(-1)[part.name];
      return { ...part, ...(part.source ? { sizex: side, sizey: side } : { x0: x - half, x1: x + half, y0: y - half, y1: y + half }) };
    };
    const isLast = frame >= block.halves.length - 1;
    const layout = { ...block.figure.layout, shapes: shapes.map(resized), images: images.map(resized), annotations: isLast ? annotations : [] };
    return plot(figure, { ...block.figure, layout }, { staticPlot: true });
  };
  node.steps = block.steps;
  if (stage.parentElement.matches(".zoomed")) zoomBy(0); // it makes the browser lay the page out
  plot(figure, block.figure, { staticPlot: true });
  return node;
};

KINDS.play = () => {
  const label = "▶ Play the diffusion";
  const node = button("action primary play", "", play, label);
  async function play() {
    const graphs = [...node.closest(".why").querySelectorAll(".graph")];
    const { steps } = graphs[0];
    node.disabled = true;
    for (const [frame, step] of steps.entries()) {
      if (graphs[0].steps !== steps) break; // another query has been drawn
      node.textContent = step ? `Step ${step}` : "At first";
      const pause = new Promise((done) => setTimeout(done, frame ? FRAME : 4 * FRAME));
      await Promise.all([pause, ...graphs.map((graph) => graph.showStep(frame))]);
    }
    Object.assign(node, { disabled: false, textContent: label });
  }
  return node;
};

KINDS.legend = ({ verdicts }) => {
  const entry = (style, text) => element("span", "", element("i", `key ${style}`), text);
  return element(
    "p",
    "legend note",
    entry("query", "query"),
    ...(verdicts ? [entry("relevant", "match"), entry("wrong", "wrong (✗)"), entry("ignored", "ignored")] : []),
    entry("sized", "larger: more trust (learned probability)"),
    entry("linked", "thicker: stronger link"),
    entry("voting", "main voters of the selected image"),
  );
};

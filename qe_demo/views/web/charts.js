// Plotly figures. The page that hosts the blocks defines loadPlotly(), which gives a promise of it,
// and CAN_SAVE, which says whether it can turn a chart into a file.

// The style sheet turns this colour into the page's own, so a change of theme needs no redraw.
const INK = "rgb(1, 2, 3)";
const RULE = "rgba(139, 139, 150, 0.25)";
const AXIS = { gridcolor: RULE, title: { font: { size: 14 }, standoff: 7 } };
const TEMPLATE = {
  layout: {
    font: { color: INK, family: "inherit", size: 13 },
    paper_bgcolor: "rgba(0, 0, 0, 0)",
    plot_bgcolor: "rgba(0, 0, 0, 0)",
    xaxis: AXIS,
    yaxis: AXIS,
  },
};
const BLANK = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg'/%3E";
const REACH = 22; // pixels from a target within which a click or tap counts

// `node.ariaBusy` is set until the latest figure has been drawn.
async function plot(node, figure, config) {
  const turn = (node.turn = {});
  node.ariaBusy = true;
  const Plotly = await loadPlotly();
  if (node.turn !== turn) return;
  const { data, layout } = structuredClone(figure); // Plotly writes into what it is given
  // Plotly would copy a picture's file through a canvas, which a page on a disk may not do.
  const files = (layout.images ?? []).map(({ source }) => !source.startsWith("data:") && source);
  files.forEach((file, i) => file && (layout.images[i].source = BLANK));
  await Plotly.react(node, { data, layout: { ...layout, template: TEMPLATE }, config });
  node.querySelectorAll(".imagelayer image").forEach((image, i) => files[i] && image.setAttribute("href", files[i]));
  if (node.turn === turn) node.ariaBusy = null;
}

// Where a point of a drawn figure is on the screen, and the reverse.
function toScreen(node, x, y) {
  const { xaxis, yaxis } = node._fullLayout;
  const { left, top } = node.getBoundingClientRect();
  return [left + xaxis._offset + xaxis.d2p(x), top + yaxis._offset + yaxis.d2p(y)];
}

function toData(node, clientX, clientY) {
  const { xaxis, yaxis } = node._fullLayout;
  const { left, top } = node.getBoundingClientRect();
  return [xaxis.p2d(clientX - left - xaxis._offset), yaxis.p2d(clientY - top - yaxis._offset)];
}

// Plotly's own clicks act on what was last hovered, which on a touch screen is the tap before.
function followTargets(node, send) {
  node.addEventListener("pointerdown", (down) => {
    const release = (up) => {
      if (node.ariaBusy || Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > 10) return;
      const away = ([x, y]) => Math.hypot(...toScreen(node, x, y).map((at, i) => at - [up.clientX, up.clientY][i]));
      const [nearest] = node.targets.filter((target) => away(target) < REACH).sort((a, b) => away(a) - away(b));
      if (nearest) send(nearest[2]);
    };
    addEventListener("pointerup", release, { once: true, capture: true });
  });
}

KINDS.save = ({ alt }, send) => button("action quiet", `Save: ${alt}`, () => send({ $save: alt }), "Save");

KINDS.chart = (block, send) => {
  const node = element("div", "chart");
  node.role = "figure";
  followTargets(node, send);
  if (CAN_SAVE) node.append(button("action quiet save", "", () => send({ $save: node.ariaLabel }), "Save"));
  new ResizeObserver(() => {
    if (!node.isConnected) return globalThis.Plotly?.purge(node);
    if (node._fullLayout && Math.abs(node._fullLayout.width - node.clientWidth) > 1) Plotly.Plots.resize(node);
  }).observe(node);
  return UPDATES.chart(node, block);
};

UPDATES.chart = (node, { figure, alt, targets }) => {
  Object.assign(node, { targets, ariaLabel: alt });
  node.style.height = `${figure.layout.height}px`;
  plot(node, { ...figure, layout: { ...figure.layout, height: undefined, autosize: true } }, { displayModeBar: false });
  return node;
};

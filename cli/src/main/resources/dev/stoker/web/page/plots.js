// Draws curves and dots as SVG. Every mark names its task in `data-task`, and the style sheet colours it.
import { svg } from "./dom.js";
import { taskIndex } from "./format.js";

const TOP = 8;
const BOTTOM = 22;
const RIGHT = 6;
const LETTER_WIDTH = 6.6;

const round = (pixels) => Math.round(pixels * 10) / 10;

/** The grid and its labels, and the functions that turn a share of each axis into pixels. */
function frame(width, height, across, up) {
  const rows = up.ticks(Math.max(5, height / 42));
  const left = 12 + LETTER_WIDTH * Math.max(0, ...rows.map((tick) => tick.label.length));
  const [wide, tall] = [Math.max(1, width - left - RIGHT), height - TOP - BOTTOM];
  const x = (share) => round(left + share * wide);
  const y = (share) => round(TOP + (1 - share) * tall);
  const columns = across.ticks(Math.max(5, wide / 60));
  const room = Math.max(5, Math.floor(wide / columns.length / LETTER_WIDTH) - 1);
  const fit = (label) => (label.length > room && across.spread ? `${label.slice(0, room - 1)}…` : label);
  const grid = svg("g.grid", null,
    svg("path", { d: rows.map((tick) => `M${x(0)} ${y(up.at(tick.value))}H${x(1)}`).join("") }),
    svg("path.faint", { d: columns.map((tick) => `M${x(across.at(tick.value))} ${y(0)}V${y(1)}`).join("") }),
    rows.map((tick) => svg("text", { x: left - 7, y: y(up.at(tick.value)) + 4, "text-anchor": "end" }, tick.label)),
    columns.map((tick) => svg("text", { x: Math.min(x(across.at(tick.value)), width - (LETTER_WIDTH * fit(tick.label).length) / 2), y: height - 5, "text-anchor": "middle" }, fit(tick.label))));
  return { grid, x, y };
}

/** What is off the axis is an arrowhead at its edge, and nan is a cross at the top. */
function dot(task, x, y, share) {
  const radius = task.rank === 1 ? 5.5 : task.rank ? 4.5 : 3;
  if (Number.isNaN(share)) return svg("path.cross", { d: `M${x - 3} ${y(1) - 3}l6 6m0 -6l-6 6` });
  if (share > 1) return svg("path.dot", { d: `M${x} ${y(1) - 4}l4 7h-8z` });
  if (share < 0) return svg("path.dot", { d: `M${x} ${y(0) + 4}l4 -7h-8z` });
  return svg("circle.dot", { cx: x, cy: y(share), r: radius });
}

const mark = (task, ...children) =>
  svg("g.mark", { "data-key": task.task, "data-task": task.task, "data-state": task.state, "data-rank": task.rank }, children);

/** Later tasks are drawn over earlier ones. A curve has a gap where its value is nan. */
export function curvePlot(tasks, width, height, across, up) {
  const { grid, x, y } = frame(width, height, across, up);
  const line = (task) => {
    const shares = task.curve.map(([, value]) => up.at(value));
    const steps = task.curve.map(([step]) => x(across.at(step)));
    const d = shares.map((share, index) =>
      Number.isNaN(share) ? "" : `${index && !Number.isNaN(shares[index - 1]) ? "L" : "M"}${steps[index]} ${y(Math.max(-20, Math.min(20, share)))}`).join("");
    const clipped = { d, "clip-path": "url(#curve-area)" };
    return mark(task, svg("path.reach", clipped), svg("path.curve", clipped), dot(task, steps.at(-1), y, shares.at(-1)));
  };
  return svg("svg", { width, height, role: "img", "aria-label": "A curve for each task" },
    svg("clipPath", { id: "curve-area" }, svg("rect", { x: x(0), y: y(1), width: x(1) - x(0), height: y(0) - y(1) })),
    grid,
    svg("g", null, tasks.map(line)));
}

/** Tasks with the same value of a parameter stand a little apart, each always in the same place. */
export function dotPlot(tasks, name, width, height, across, up) {
  const { grid, x, y } = frame(width, height, across, up);
  const aside = (task) => ((taskIndex(task.task) * 0.618034) % 1) - 0.5;
  return svg("svg", { width, height, role: "img", "aria-label": `The metric against ${name}` },
    grid,
    svg("g", null, tasks.map((task) => mark(task, dot(task, x(across.at(task.params[name]) + aside(task) * across.spread), y, up.at(task.value))))));
}

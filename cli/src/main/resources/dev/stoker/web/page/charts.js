import { $, colour, el, show } from "./dom.js";
import { clock, GIB, PALETTE, percent, size, ticks } from "./format.js";
import uPlot from "./uplot.js";

const HEIGHT = 150;

const CHARTS = [
  { id: "utilisation", field: "utilisation", format: percent, top: () => 100 },
  { id: "busy-sms", field: "busy_sms", format: percent, top: () => 100 },
  { id: "memory", field: "memory_used", format: size, top: (gpus) => Math.max(GIB, ...gpus.map((gpu) => gpu.capacity ?? 0)) },
];

/** Unknown readings count for nothing, and leave a gap if all are. */
function mean(rows, index) {
  const known = rows.map((row) => row[index]).filter((value) => value != null);
  return known.length ? known.reduce((sum, value) => sum + value) / known.length : null;
}

/** The values under the pointer, or else the latest. */
function showKey(chart) {
  const { plot, gpus, key, format } = chart;
  const index = plot.cursor.idx ?? plot.data[1].findLastIndex((value) => value != null);
  const label = (gpu) => (gpus.every(({ host }) => host === gpu.host) ? `#${gpu.id}` : `${gpu.host.split(".")[0]} ${gpu.id}`);
  const entry = (text, name, series) => {
    const onclick = () => {
      chart.focus = chart.focus === series || series === 1 ? null : series;
      gpus.forEach((_, row) => plot.setSeries(row + 2, { show: !chart.focus || chart.focus === row + 2 }));
      showKey(chart);
    };
    return el("button.plain", { onclick, "aria-pressed": plot.series[series].show },
      el("i.line", { style: `--colour: var(--${name})` }), `${text} `, el("b", null, format(plot.data[series][index])));
  };
  show(key,
    entry(plot.cursor.idx == null ? "mean" : clock(plot.data[0][index]), "accent", 1),
    gpus.length > 1 && gpus.map((gpu, row) => entry(label(gpu), gpu.colour, row + 2)));
}

function create(chart, data) {
  const axis = {
    stroke: colour("quiet"),
    font: `12px ${getComputedStyle(document.body).fontFamily}`,
    grid: { stroke: colour("line"), width: 1 },
    ticks: { show: false },
  };
  const times = (plot) => ticks(chart.view.from, chart.view.to, plot.width - 50);
  const lonely = (plot, series) => plot.data[series].flatMap((value, index, all) =>
    value != null && all[index - 1] == null && all[index + 1] == null ? [index] : []);
  const holder = el("div");
  chart.key = el("div.key");
  chart.focus = null;
  $(chart.id).replaceChildren(holder, chart.key);
  return new uPlot({
    width: $(chart.id).clientWidth,
    height: HEIGHT,
    padding: [8, 14, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false }, sync: { key: "gpus" } },
    scales: {
      x: { time: false, range: () => [chart.view.from, chart.view.to] },
      y: { range: () => [0, chart.top(chart.gpus)] },
    },
    axes: [
      { ...axis, size: 24, splits: (plot) => times(plot).map((tick) => tick.time), values: (plot) => times(plot).map((tick) => tick.label) },
      { ...axis, size: 46, splits: () => [0, 0.5, 1].map((part) => part * chart.top(chart.gpus)), values: (_, splits) => splits.map(chart.format) },
    ],
    series: [
      {},
      { stroke: colour("accent"), fill: `${colour("accent")}22`, width: 2.2, points: { show: false, filter: lonely } },
      ...chart.gpus.map((gpu) => ({
        stroke: () => `${colour(gpu.colour)}${chart.focus ? "ff" : "66"}`,
        width: 1.1,
        points: { show: false },
        show: chart.gpus.length > 1,
      })),
    ],
    hooks: { setCursor: [() => chart.plot && showKey(chart)] },
  }, data, holder);
}

export function drawCharts(history, view) {
  const all = history?.gpus.map((gpu, row) => ({ ...gpu, colour: `series-${row % PALETTE}` })) ?? [];
  const telling = (field) => all.filter((gpu) => gpu[field].some((value) => value != null));
  // First, since it changes the width of the other charts.
  $("busy-sms-card").hidden = !telling("busy_sms").length;
  for (const chart of CHARTS) {
    const gpus = telling(chart.field);
    const shape = JSON.stringify([document.documentElement.dataset.theme, $(chart.id).clientWidth, gpus.map((gpu) => [gpu.id, gpu.colour])]);
    if (shape !== chart.shape) {
      chart.plot?.destroy();
      chart.plot = null;
      $(chart.id).replaceChildren(el("p.empty", null, "No GPU readings in this time."));
    }
    Object.assign(chart, { gpus, view, shape });
    if (gpus.length) {
      const rows = gpus.map((gpu) => gpu[chart.field]);
      const times = rows[0].map((_, index) => history.start + (index + 0.5) * history.step);
      const data = [times, times.map((_, index) => mean(rows, index)), ...rows];
      if (chart.plot) chart.plot.setData(data);
      else chart.plot = create(chart, data);
      showKey(chart);
    }
  }
}

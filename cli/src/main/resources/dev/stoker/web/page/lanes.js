// Lays attempts out in a row for each GPU.

const FEWEST_PEERS = 5;
const LEAST_STRAGGLER = 5000;

/** Marks the attempts that took over twice as long as the median success of their job. */
function markStragglers(attempts) {
  for (const peers of Map.groupBy(attempts, (attempt) => attempt.job).values()) {
    const times = Float64Array.from(peers.filter((peer) => peer.state === "succeeded"), (peer) => peer.to - peer.from).sort();
    const median = times[times.length >> 1];
    for (const peer of peers) {
      const time = peer.to - peer.from;
      peer.lag = times.length >= FEWEST_PEERS && time > Math.max(2 * median, LEAST_STRAGGLER) ? time / Math.max(1, median) : 0;
    }
  }
}

/** Attempts that overlap get a `level` each, out of the `levels` of their cluster. Says how long any of them ran. */
function stack(bars, view) {
  let cluster = [];
  let ends = [];
  let held = 0;
  let covered = view.from;
  const close = () => {
    for (const bar of cluster) bar.levels = ends.length;
    [cluster, ends] = [[], []];
  };
  for (const bar of bars) {
    const { from, to } = bar.attempt;
    if (ends.every((end) => end <= from)) close();
    const vacant = ends.findIndex((end) => end <= from);
    bar.level = vacant < 0 ? ends.length : vacant;
    ends[bar.level] = to;
    cluster.push(bar);
    held += Math.max(0, Math.min(to, view.to) - Math.max(from, covered));
    covered = Math.max(covered, to);
  }
  close();
  return held;
}

/** Each lane has its `label`, its `bars`, the `history` of its GPU if there is one, and the time that it was `held`. */
export function lanesOf({ machines, attempts, history }, view) {
  const lanes = new Map();
  const lane = (host, id) => {
    const key = JSON.stringify([host, id]);
    return lanes.get(key) ?? lanes.set(key, { host, id, bars: [] }).get(key);
  };
  for (const { host, gpus } of machines) gpus.forEach((gpu) => (lane(host, gpu.id).faulty = gpu.state === "faulty"));
  history?.gpus.forEach((gpu) => (lane(gpu.host, gpu.id).history = gpu));
  markStragglers(attempts.list);
  for (const attempt of attempts.list) {
    for (const id of attempt.gpus.length ? new Set(attempt.gpus) : [null]) lane(attempt.host, id).bars.push({ attempt });
  }
  const hosts = new Set([...lanes.values()].map((each) => each.host));
  const order = new Intl.Collator("en", { numeric: true }).compare;
  return [...lanes.values()]
    .sort((one, other) => order(one.host, other.host) || (one.id == null) - (other.id == null) || order(one.id, other.id))
    .map((each) => {
      const name = each.id == null ? "CPU" : /^\d/.test(each.id) && hosts.size === 1 ? `GPU ${each.id}` : each.id;
      return { ...each, label: hosts.size > 1 ? `${each.host.split(".")[0]} ${name}` : name, held: stack(each.bars, view) };
    });
}

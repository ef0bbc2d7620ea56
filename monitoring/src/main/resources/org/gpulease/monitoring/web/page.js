// @ts-check
// Asks the daemon, and keeps the page up to date.
import { byId, count, make } from "./dom.js";
import { hostPanel, matches, nodeTiles, queueRows } from "./tiles.js";
import { chart, efficiency, whole } from "./timeline.js";

/**
 * @typedef {import("./tiles.js").Host} Host
 * @typedef {import("./timeline.js").Day} Day
 * @typedef {{hostsFault?: string, nodes: Host[], unanswered: {node: string, reason: string}[]}} Cluster
 * @typedef {{scope: "node" | "cluster", cluster?: Cluster, day?: Day, dayAsked: number, timer?: number}} View
 */

const REFRESH_MS = { node: 5000, cluster: 10_000 };
const DAY_REFRESH_MS = 120_000;
const PATIENCE_MS = 60_000;

const filter = /** @type {HTMLInputElement} */ (byId("filter"));
const live = /** @type {HTMLInputElement} */ (byId("live"));

/** @type {View} */
let current = { scope: "node", dayAsked: 0 };

/** @param {string} path */
async function get(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @param {string} label @param {string | number} figure @param {string} unit @param {string} note */
function figure(label, figure, unit, note) {
  return make("div", make("dt", label), make("dd.figure", String(figure), make("span.quiet", unit)), make("dd.small.quiet", note));
}

/** @param {Cluster} cluster @param {Day | undefined} day */
function figures({ nodes }, day) {
  const gpus = nodes.flatMap((host) => host.gpus);
  /** @param {string} state */
  const inState = (state) => gpus.filter((gpu) => gpu.state === state);
  const others = ["busy", "drained", "failed"].filter((state) => inState(state).length).map((state) => `${inState(state).length} ${state}`);
  const holders = new Set(gpus.flatMap((gpu) => gpu.leases.map((lease) => lease.user)));
  const waiting = nodes.reduce((total, host) => total + host.waitingCount, 0);
  const past = day && efficiency(day, whole(day));
  return [
    figure("Available", gpus.filter((gpu) => gpu.available).length, ` of ${gpus.length}`, others.join(", ") || (gpus.length === 1 ? "GPU" : "GPUs")),
    figure("Leased", inState("leased").length, "", `by ${count(holders.size, "user")}`),
    figure("Waiting", waiting, "", waiting === 1 ? "request" : "requests"),
    figure("Used of leased", past?.share ?? "–", "", past ? `${past.used} of ${past.measured} GPU-hours` : "not known yet"),
  ];
}

/** @param {View} view */
function drawGpus({ scope, cluster, day }) {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const parts = (cluster?.nodes ?? []).flatMap((host) => {
    const gpus = host.gpus.filter((gpu) => matches(words, host, gpu));
    if (scope === "node") return gpus.length ? [nodeTiles(gpus, day)] : [];
    return gpus.length || (host.driverFault && !words.length) ? [hostPanel(host, gpus, day)] : [];
  });
  const nothing = words.length ? "No GPU matches." : `This ${scope} has no GPU to show.`;
  byId("gpus").replaceChildren(parts.length ? make("div.hosts", ...parts) : make("p.panel.quiet", nothing));
}

/** @param {string} id @param {HTMLElement[]} children without which its section is hidden */
function fill(id, children) {
  byId(id).replaceChildren(...children);
  byId(`${id}-section`).hidden = !children.length;
}

/** @param {View} view */
function draw(view) {
  const { scope, cluster, day } = view;
  if (view !== current || !cluster) return;
  const { nodes, unanswered } = cluster;
  const hosts = count(nodes.length + unanswered.length, "host");
  const subject = scope === "node" ? nodes[0].node : unanswered.length ? `${nodes.length} of ${hosts}` : hosts;
  document.title = `${subject} – gpulease`;
  byId("subject").textContent = subject;
  byId("simulated").hidden = !nodes.some((host) => host.simulated);
  byId("figures").replaceChildren(...figures(cluster, day));
  drawGpus(view);
  fill("queue", nodes.flatMap((host) => queueRows(host, scope === "node" ? "" : `${host.node} `)));
  fill("silent", unanswered.map((host) => make("div", make("dt", host.node), make("dd.small.quiet", host.reason))));
  byId("loading").hidden = true;
  byId("content").hidden = false;
}

/** Screen readers speak every change, so the same text is left alone. @param {string} text */
function complain(text) {
  if (byId("trouble").textContent !== text) byId("trouble").textContent = text;
}

/** @param {View} view */
async function refreshDay(view) {
  view.dayAsked = Date.now();
  let picture;
  try {
    const day = (view.day = await get(`view/${view.scope}-day`));
    if (view !== current) return;
    byId("unmeasured").hidden = !whole(day).unmeasured.some(Boolean);
    picture = day.series.length ? chart(day, byId("readout")) : make("p.quiet", "There is no GPU to show.");
  } catch (error) {
    view.dayAsked = 0;
    picture = make("p.quiet", `The history cannot be shown (${/** @type {Error} */ (error).message}).`);
  }
  if (view === current) byId("day").replaceChildren(picture);
  draw(view);
}

/** @param {View} view */
async function refresh(view) {
  if (Date.now() - view.dayAsked > DAY_REFRESH_MS) refreshDay(view);
  let fault;
  try {
    const answer = await get(`view/${view.scope}`);
    view.cluster = view.scope === "node" ? { nodes: [answer], unanswered: [] } : answer;
    fault = answer.driverFault ?? answer.hostsFault ?? "";
    byId("updated").textContent = `As of ${new Date().toLocaleTimeString()}`;
  } catch (error) {
    fault = `gpuleased does not answer (${/** @type {Error} */ (error).message}), so this may be out of date.`;
  }
  if (view !== current) return;
  // A login node has nothing of its own to show.
  if (!location.hash && !fault && !view.cluster?.nodes[0].gpus.length) return location.replace("#cluster");
  complain(fault);
  byId("loading").hidden = true;
  draw(view);
  later(view);
}

/** @param {View} view */
function later(view) {
  view.timer = setTimeout(() => (live.checked && !document.hidden ? refresh(view) : later(view)), REFRESH_MS[view.scope]);
}

function open() {
  clearTimeout(current.timer);
  current = { scope: location.hash === "#cluster" ? "cluster" : "node", dayAsked: 0 };
  for (const scope of ["node", "cluster"]) {
    byId(`to-${scope}`).ariaCurrent = scope === current.scope ? "page" : null;
  }
  complain("");
  byId("readout").replaceChildren();
  byId("day").replaceChildren(make("div.chart"));
  byId("content").hidden = true;
  byId("loading").hidden = false;
  refresh(current);
}

addEventListener("hashchange", open);
filter.addEventListener("input", () => drawGpus(current));
open();

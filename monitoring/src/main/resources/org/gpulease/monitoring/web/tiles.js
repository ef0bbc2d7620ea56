// @ts-check
// Drawing GPUs, the hosts that they are in, and those who wait for them. The types are those of `status --json`.
import { age, count, make, percent } from "./dom.js";
import { strip } from "./timeline.js";

/**
 * @typedef {{user: string, job?: string, jobName?: string, pid?: number, program?: string, seconds: number}} Party
 * @typedef {Party & {shared: boolean}} Holder
 * @typedef {Party & {place: number, count: number, kind: string, reason: string}} Waiter
 * @typedef {{index: number, uuid: string, name: string, memoryMiB: number, state: string, remark: string,
 *   available: boolean, computeMode: string, utilisation?: number, usedMemoryMiB?: number, watts?: number,
 *   leaseCount: number, leases: Holder[]}} Gpu
 * @typedef {{node: string, simulated: boolean, driverFault?: string, gpus: Gpu[], waitingCount: number,
 *   waiting: Waiter[]}} Host
 * @typedef {import("./timeline.js").Day} Day
 */

const MOST_HOLDERS = 3;

/** @param {Party} party */
const what = (party) => (party.job ? `job ${party.job}` : `${party.program}, pid ${party.pid}`);

/** @param {number} mib */
const gib = (mib) => Math.round(mib / 1024);

/** @param {string} text */
const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** For text of which a tile may show only the start. @param {string} name @param {string} text */
function clipped(name, text) {
  const element = make(`${name}.clipped`, make("bdi", text));
  element.title = text;
  return element;
}

/** @param {Holder} lease */
function holder(lease) {
  return make(
    "div",
    make("p.spread", make("strong", lease.user), make("span.small.quiet", age(lease.seconds))),
    lease.jobName && clipped("p.job-name", lease.jobName),
    make("p.small.quiet", make("bdi", what(lease)), lease.shared && ", shared"),
  );
}

/** @param {Gpu} gpu */
function holders(gpu) {
  const shown = gpu.leases.slice(0, MOST_HOLDERS);
  return make(
    "div.holders",
    ...shown.map(holder),
    gpu.leaseCount > shown.length && make("p.small.quiet", `and ${gpu.leaseCount - shown.length} more`),
    gpu.remark && clipped("p.small.remark", sentence(gpu.remark)),
    gpu.available && make("p.quiet", "Ready to lease"),
  );
}

/** @param {string} label @param {string} text @param {number} part @param {number} whole */
function gauge(label, text, part, whole) {
  const filled = make("div");
  filled.style.width = percent(part, whole);
  return make("div.small", make("p.spread", make("span.quiet", label), make("span", text)), make("div.bar", filled));
}

/** @param {Gpu} gpu */
const load = ({ utilisation }) => gauge("Load", utilisation === undefined ? "–" : `${utilisation}%`, utilisation ?? 0, 100);

/** @param {Gpu} gpu */
function memory({ usedMemoryMiB: used, memoryMiB: size }) {
  return gauge("Memory", `${used === undefined ? "–" : gib(used)}/${gib(size)}G`, used ?? 0, size);
}

/** A free GPU that is kept for a waiter must not look inviting. @param {Gpu} gpu */
const tile = (gpu) => `li.tile.${gpu.state === "free" && !gpu.available ? "kept" : gpu.state}`;

/** @param {Gpu} gpu @param {string} level the heading's tag */
const title = (gpu, level) => make("div.spread", make(level, `GPU ${gpu.index}`), make("span.state", gpu.state));

/** @param {Gpu[]} gpus @param {Day | undefined} day */
export function nodeTiles(gpus, day) {
  return make("ul.tiles", ...gpus.map((gpu) => make(
    tile(gpu),
    make("div", title(gpu, "h3"), make("p.small.quiet", gpu.name)),
    holders(gpu),
    gpu.state !== "failed" && make(
      "div",
      make("p.spread.small.quiet", make("span", sentence(`${gpu.computeMode.replace("_process", "")} mode`)), gpu.watts !== undefined && make("span", `${gpu.watts} W`)),
      make("div.gauges", load(gpu), memory(gpu)),
    ),
    strip(day, gpu.uuid),
  )));
}

/** @param {Host} host @param {Gpu[]} gpus those of its own to show @param {Day | undefined} day */
export function hostPanel(host, gpus, day) {
  const models = new Set(host.gpus.map((gpu) => gpu.name));
  const available = host.gpus.filter((gpu) => gpu.available).length;
  const tiles = gpus.map((gpu) => make(
    tile(gpu),
    title(gpu, "h4"),
    models.size > 1 && make("p.quiet", gpu.name),
    holders(gpu),
    gpu.state !== "failed" && load(gpu),
  ));
  return make(
    "div.host.panel",
    make(
      "div",
      make("h3", host.node),
      models.size === 1 && make("p.small.quiet", ...models),
      make("p.small.quiet", `${available} of ${host.gpus.length} available`, host.waitingCount > 0 && `, ${host.waitingCount} waiting`),
      strip(day, host.node),
    ),
    host.driverFault ? make("p.trouble", sentence(host.driverFault)) : make("ul.tiles", ...tiles),
  );
}

/** @param {Host} host @param {string} prefix comes before each place's number */
export function queueRows(host, prefix) {
  const rows = host.waiting.map((waiter) => make(
    "tr",
    make("td", `${prefix}#${waiter.place}`),
    make("td", make("strong", waiter.user), " ", make("bdi", waiter.jobName), " ", make("bdi.quiet", what(waiter))),
    make("td", count(waiter.count, "GPU"), waiter.kind && ` (${waiter.kind})`),
    make("td", age(waiter.seconds)),
    make("td", waiter.reason),
  ));
  if (host.waitingCount > rows.length) {
    const more = make("td.quiet", `${prefix}and ${host.waitingCount - rows.length} more`);
    more.setAttribute("colspan", "5");
    rows.push(make("tr", more));
  }
  return rows;
}

/** Whether each word occurs in what a tile could say. @param {string[]} words @param {Host} host @param {Gpu} gpu */
export function matches(words, host, gpu) {
  const parties = gpu.leases.flatMap((lease) => [lease.user, lease.jobName ?? "", what(lease)]);
  const text = [host.node, gpu.name, gpu.state, ...parties].join(" ").toLowerCase();
  return words.every((word) => text.includes(word));
}

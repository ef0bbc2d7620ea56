// @ts-check
// Drawing GPUs leased against GPUs used over a day.
import { count, make, percent } from "./dom.js";

/**
 * @typedef {object} Series for each step, ten-thousandths of one GPU's time, summed over the GPUs
 * @property {string} name a GPU's UUID, or a node's name
 * @property {number} gpus
 * @property {number[]} leased
 * @property {number[]} used
 * @property {number[]} unmeasured the part of the leased for which there is no utilisation
 * @typedef {{fromSeconds: number, stepSeconds: number, untilSeconds: number, series: Series[]}} Day
 */

const HOUR = 3600;
const ONE_GPU = 10_000;
const CLOCK = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const AMOUNT = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3, maximumFractionDigits: 1, roundingPriority: "lessPrecision" });

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {Day} day @returns {Series} */
export function whole({ series }) {
  /** @param {"leased" | "used" | "unmeasured"} key */
  const added = (key) => (series[0]?.[key] ?? []).map((_, at) => sum(series.map((one) => one[key][at] ?? 0)));
  const gpus = sum(series.map((one) => one.gpus));
  return { name: "", gpus, leased: added("leased"), used: added("used"), unmeasured: added("unmeasured") };
}

/**
 * GPU-hours, as text. Time without a reading of utilisation is not counted as waste.
 * @param {Day} day @param {Series} series
 */
export function efficiency(day, series) {
  /** @param {number} at */
  const seconds = (at) => Math.max(0, Math.min(day.stepSeconds, day.untilSeconds - day.fromSeconds - at * day.stepSeconds));
  const [leased, used, unmeasured] = [series.leased, series.used, series.unmeasured]
    .map((values) => sum(values.map((value, at) => value * seconds(at))) / ONE_GPU / HOUR);
  const measured = leased - unmeasured;
  return {
    share: measured > 0 ? `${Math.round((100 * used) / measured)}%` : "–",
    measured: AMOUNT.format(measured),
    used: AMOUNT.format(used),
    summary: `${AMOUNT.format(leased)} h leased, ${leased > 0 && measured === 0 ? "use unknown" : `${AMOUNT.format(used)} used`}`,
  };
}

/** @param {Day} day @param {Series} series */
function areas(day, series) {
  const picture = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  picture.setAttribute("viewBox", `0 ${-series.gpus} ${series.leased.length} ${series.gpus}`);
  picture.setAttribute("preserveAspectRatio", "none");
  picture.setAttribute("role", "img");
  picture.setAttribute("aria-label", `GPU time in the last 24 hours: ${efficiency(day, series).summary}`);
  const layers = {
    leased: series.leased,
    unmeasured: series.unmeasured.map((value, at) => value && value + series.used[at]),
    used: series.used,
  };
  for (const [name, values] of Object.entries(layers)) {
    const area = document.createElementNS(picture.namespaceURI, "path");
    area.setAttribute("class", name);
    area.setAttribute("d", `M0 0${values.map((value) => `V${-value / ONE_GPU}h1`).join("")}V0`);
    picture.append(area);
  }
  return picture;
}

/** One GPU's or one node's day, small. @param {Day | undefined} day @param {string} name */
export function strip(day, name) {
  const series = day?.series.find((one) => one.name === name);
  if (!day || !series) return undefined;
  const picture = areas(day, series);
  picture.classList.add("strip");
  return make("div.past", picture, make("p.small.quiet", efficiency(day, series).summary));
}

/** @param {number} gpus */
function levels(gpus) {
  const parts = [4, 2, 3].find((divisor) => gpus % divisor === 0) ?? 1;
  return Array.from({ length: parts + 1 }, (_, at) => {
    const level = make("div.level", make("span", String((gpus * at) / parts)));
    level.style.bottom = percent(at, parts);
    return level;
  });
}

/** Every third hour of the reader's own clock, but for any that would hang over an end. @param {Day} day @param {number} steps */
function hours(day, steps) {
  const labels = [];
  for (let at = 3; at <= steps - 3; at++) {
    const time = new Date((day.fromSeconds + at * day.stepSeconds) * 1000);
    if (time.getMinutes() * 60 < day.stepSeconds && time.getHours() % 3 === 0) {
      const label = make(time.getHours() % 6 ? "span.hour.minor" : "span.hour", CLOCK.format(time));
      label.style.left = percent(at, steps);
      labels.push(label);
    }
  }
  return labels;
}

/** @param {Day} day @param {HTMLElement} readout tells the numbers beneath the pointer */
export function chart(day, readout) {
  const series = whole(day);
  const steps = series.leased.length;
  const scales = [...levels(series.gpus), ...hours(day, steps)];
  scales.forEach((mark) => mark.setAttribute("aria-hidden", "true"));
  const cursor = make("div.cursor");
  const plot = make("div.chart", ...scales, areas(day, series), cursor);
  const rest = () => {
    cursor.hidden = true;
    readout.textContent = count(series.gpus, "GPU");
  };
  plot.addEventListener("pointermove", (event) => {
    const box = plot.getBoundingClientRect();
    const at = Math.max(0, Math.min(steps - 1, Math.floor(((event.clientX - box.left) / box.width) * steps)));
    const time = CLOCK.format((day.fromSeconds + at * day.stepSeconds) * 1000);
    cursor.hidden = false;
    cursor.style.left = percent(at + 0.5, steps);
    readout.textContent = `${time}: ${AMOUNT.format(series.leased[at] / ONE_GPU)} leased, ${AMOUNT.format(series.used[at] / ONE_GPU)} used`;
  });
  plot.addEventListener("pointerleave", rest);
  rest();
  return plot;
}

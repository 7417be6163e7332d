// What a reply means, in words.
import { byId, element, rounded, soft, titleOf } from "./elements.js";

const MAX_CLASSES = 4;
const LEAST_EFFECT = 0.0005;

const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const heading = (text) => element("h2", {}, text);

const scored = (metric, { value, low, high }) => {
  const shown = (number) => (Math.abs(number) <= 1 ? number.toFixed(2) : rounded(number));
  return `${metric} ${shown(value)} (95% interval ${shown(low)} to ${shown(high)})`;
};

export function showError(message) {
  byId("result").replaceChildren(element("p", { className: "warning", role: "alert" }, message));
  byId("details").replaceChildren();
}

export function showReply(schema, reply) {
  const parts = schema.follow_up ? risksOverTime(schema, reply)
    : schema.positive !== null ? risk(schema, reply)
    : schema.classes.length ? chances(schema, reply) : number(schema, reply);
  const allAnswered = reply.answered === schema.columns.length;
  const settled = reply.settled && reply.answered && !allAnswered
    && element("p", { id: "settled" }, "No further answer could change this verdict.");
  const notes = reply.notes.map((note) => element("p", { className: "warning" }, note));
  byId("result").replaceChildren(...[...parts, settled, ...notes].filter(Boolean));
  byId("details").replaceChildren(...accuracy(schema, reply), ...effects(schema, reply));
}

function meter(share, cutoff = null) {
  const fill = element("span", { className: "fill" });
  fill.style.width = percent(share);
  const mark = cutoff !== null && element("span", { className: "mark" });
  if (mark) mark.style.left = percent(Math.min(cutoff, 1));
  return element("div", { className: "meter", ariaHidden: "true" }, fill, mark);
}

function risk(schema, reply) {
  const share = reply.probabilities[schema.positive];
  const outcome = `${schema.target}\u00a0=\u00a0${schema.positive}`;
  const headline = element("p", { className: "headline" },
    element("b", { id: "risk" }, percent(share)), ` chance of ${outcome}`);
  if (!reply.answered) {
    const meaning = schema.kind === "form" ? "." : ": this is the rate in the training table.";
    return [headline, meter(share), soft(`No answers yet${meaning}`)];
  }
  const verdict = element("p", { id: "verdict", className: reply.flagged ? "flagged" : "" },
    element("b", {}, reply.flagged ? "Flagged. " : "Not flagged. "),
    reply.cutoff !== null && `The cut-off is ${percent(reply.cutoff)}.`);
  return [headline, meter(share, reply.cutoff), verdict];
}

function risksOverTime({ target, follow_up: followUp }, { risks }) {
  const by = (time) => (followUp.unit ? `${time} ${followUp.unit}` : `${followUp.column}\u00a0=\u00a0${time}`);
  const [first, ...others] = risks;
  return [
    element("p", { className: "headline" }, element("b", { id: "risk" }, percent(first.risk)),
      ` risk of ${target}\u00a0=\u00a0${followUp.event} by ${by(first.horizon)}`),
    meter(first.risk),
    ...others.map(({ horizon, risk: own }) => element("p", {}, `${percent(own)} by ${by(horizon)}`)),
  ];
}

function chances(schema, reply) {
  const ranked = Object.entries(reply.probabilities).sort((one, other) => other[1] - one[1]);
  const [name, share] = ranked[0];
  return [
    element("p", { className: "headline" },
      element("b", { id: "risk" }, percent(share)), ` chance of ${schema.target}\u00a0=\u00a0${name}`),
    meter(share),
    soft(ranked.slice(1, MAX_CLASSES).map(([other, own]) => `${other}: ${percent(own)}`).join(" · ")),
  ];
}

function number(schema, reply) {
  const value = element("b", { id: "risk" }, rounded(reply.prediction));
  return [element("p", { className: "headline" }, value, ` predicted ${schema.target}`)];
}

function accuracy(schema, reply) {
  if (!reply.accuracy) {
    if (!schema.estimate) return [];
    const measured = `On rows that the model never saw: ${scored(schema.metric, schema.estimate)}.`;
    return [heading("Accuracy"), element("p", {}, measured),
      soft("Expect less if you leave out answers that the training table had.")];
  }
  const { auc, sensitivity, specificity } = reply.accuracy;
  if (!reply.answered || !auc) return [];
  const found = sensitivity !== null && specificity !== null
    && ` The cut-off found ${percent(sensitivity, 0)} of true cases, and flagged`
    + ` ${percent(1 - specificity, 0)} of the others.`;
  const order = schema.adaptive ? "the most informative question asked next" : "the fixed order";
  return [
    heading(`Accuracy with ${counted(reply.answered, "answer")}`),
    element("p", { id: "accuracy" }, `${scored("AUC", auc)}.`, found),
    soft(`Measured on rows that the model never saw, with ${order}. Guessing gives AUC 0.5.`),
  ];
}

function effects(schema, reply) {
  const moved = (reply.effects ?? []).filter(({ change }) => Math.abs(change) >= LEAST_EFFECT);
  if (!moved.length) return [];
  const titles = new Map(schema.columns.map((column) => [column.name, titleOf(column)]));
  const lines = moved.map(({ column, change }) => element("li", {},
    element("span", {}, titles.get(column)),
    element("b", { className: change > 0 ? "up" : "down" },
      `${change > 0 ? "+" : "−"}${Math.abs(100 * change).toFixed(1)}`)));
  return [
    heading("What moved it"),
    element("ul", { id: "effects" }, ...lines),
    soft("Percentage points that each answer adds, given the others."),
  ];
}

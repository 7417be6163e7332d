// Answers from the model in this file, in the shape that `fewer serve` gives them.
import { compileReasons } from "./explaining.js";
import { given, start } from "./page.js";
import { compileRanges } from "./ranges.js";
import { daysOf } from "./wording.js";

const TOO_FAR = "These answers are too far outside the training range.";

function answerer({ model: description, schema, cutoff, horizons, reasons, ranges }) {
  const model = compileModel(description);
  const reasonsOf = compileReasons(model, description, reasons);
  const rangeOf = ranges && compileRanges(model, ranges);
  const { inputs } = description;
  const positive = schema.classes.indexOf(schema.positive);

  return (answers) => {
    const cells = model.encode(inputs.map(({ name, kind }) =>
      (kind === "date" && answers.has(name) ? daysOf(answers.get(name)) : answers.get(name))));
    const { outputs, label } = model.answer(cells);
    const interval = rangeOf && rangeOf(cells, outputs[0]);
    const { effects, ...scale } = reasonsOf(cells, outputs, positive < 0 ? label : positive);
    const figures = [...outputs, ...effects, ...Object.values(interval ?? {})];
    if (!figures.every(Number.isFinite)) return { error: TOO_FAR };
    const byClass = schema.classes.map((name, at) => [name, outputs[at]]);
    return {
      prediction: label === null ? outputs[0] : description.classes[label],
      probabilities: label === null ? null : Object.fromEntries(byClass),
      risks: horizons.map((horizon, at) => ({ horizon, risk: outputs[at] })),
      flagged: positive < 0 ? null : label === positive,
      cutoff,
      answered: answers.size,
      interval,
      reasons: { ...scale, effects: effects.map((effect, at) => ({ column: inputs[at].name, effect })) },
    };
  };
}

start(answerer(given));

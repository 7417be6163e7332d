// Everything from the table enters the page through `append`, as text.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const byId = (id) => document.getElementById(id);

export const soft = (text) => element("p", { className: "soft" }, text);

export const titleOf = (column) =>
  column.unit && !column.label.includes(`(${column.unit})`)
    ? `${column.label} (${column.unit})`
    : column.label;

export const rounded = (number) =>
  number.toLocaleString("en", Math.abs(number) < 1000
    ? { maximumSignificantDigits: 4 }
    : { maximumFractionDigits: 0, useGrouping: false });

const DOUBLE_TAP_MS = 700;

// Everything from the table enters the page through `append`, as text.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const byId = (id) => document.getElementById(id);
export const heading = (text) => element("h2", {}, text);
export const soft = (text) => element("p", { className: "soft" }, text);
export const warning = (text) => element("p", { className: "warning" }, text);

// What has just moved takes no tap, because the finger was aimed at what stood there before.
export function ignoreTaps(moved) {
  moved.animate({ pointerEvents: ["none", "none"] }, DOUBLE_TAP_MS);
}

// An ignored tap falls through to the background, where it must not take the focus.
document.addEventListener("mousedown", (event) => {
  const ignoring = document.getAnimations().map((animation) => animation.effect.target);
  if (ignoring.some((moved) => event.target.contains(moved))) event.preventDefault();
});

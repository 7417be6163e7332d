// The two ways to ask. Each keeps `answers`, a Map of column to value, and calls `changed`.
import { byId, element, rounded, soft, titleOf } from "./elements.js";

const FIRST_SHOWN = 8;
const ADDED_AT_ONCE = 4;

export class Questionnaire {
  constructor(schema, answers, changed) {
    Object.assign(this, { answers, changed, skipped: new Set(), informative: [] });
    this.byGainRatio = schema.columns.map((column) => column.name);
    this.cards = new Map(schema.columns.map((column) => [column.name, this.card(column)]));
    byId("ordering").hidden = schema.columns.length < 2;
    byId("adaptive").checked = schema.adaptive;
    byId("adaptive").onchange = () => this.arrange();
    byId("more").onclick = () => {
      const first = this.shown;
      this.shown += ADDED_AT_ONCE;
      this.arrange();
      byId("questions").children[first].querySelector("button").focus();
    };
    this.reset();
  }

  reset() {
    this.skipped.clear();
    // Cards down to the last one touched stay put, so that nothing moves under a finger.
    this.pinned = [];
    this.shown = FIRST_SHOWN;
    for (const name of this.cards.keys()) this.mark(name);
  }

  card(column) {
    const button = (label, className, action) =>
      element("button", { type: "button", className, onclick: action }, label);
    const states = column.states.map(({ label, value }) => {
      const made = button(label, "state", () => this.set(column.name, value));
      return Object.assign(made, { stateValue: value });
    });
    const skip = button("Skip", "skip", () => this.set(column.name, undefined, true));
    const clear = button("Clear", "clear", () => {
      this.set(column.name, undefined);
      states[0].focus();
    });
    return element("fieldset", { name: column.name },
      element("legend", {}, titleOf(column)),
      element("div", { className: "choices" }, ...states, element("span", {}, skip, clear)));
  }

  set(name, value, skip = false) {
    if (value === undefined) this.answers.delete(name);
    else this.answers.set(name, value);
    this.skipped[skip ? "add" : "delete"](name);
    const onPage = [...byId("questions").children].map((card) => card.name);
    this.pinned = onPage.slice(0, Math.max(onPage.indexOf(name) + 1, this.pinned.length));
    this.mark(name);
    this.changed();
  }

  mark(name) {
    const card = this.cards.get(name);
    for (const state of card.querySelectorAll(".state")) {
      state.setAttribute("aria-pressed", state.stateValue === this.answers.get(name));
    }
    card.querySelector(".skip").setAttribute("aria-pressed", this.skipped.has(name));
    card.querySelector(".clear").disabled = !this.answers.has(name) && !this.skipped.has(name);
  }

  update(reply) {
    this.informative = reply.next;
    this.arrange();
  }

  arrange() {
    const list = byId("questions");
    const focused = list.contains(document.activeElement) ? document.activeElement : null;
    // Someone who has moved on to a later card keeps that one too.
    const onPage = [...list.children].map((card) => card.name);
    const kept = onPage.slice(0, onPage.indexOf(focused?.closest("fieldset").name) + 1);
    const preferred = byId("adaptive").checked ? this.informative : [];
    const order = [...new Set([...this.pinned, ...kept, ...preferred, ...this.byGainRatio])];
    const cards = order.slice(0, this.shown).map((name) => this.cards.get(name));
    cards.forEach((card, place) => {
      if (list.children[place] !== card) list.insertBefore(card, list.children[place] ?? null);
    });
    while (list.children.length > cards.length) list.lastChild.remove();
    byId("more").hidden = this.shown >= order.length;
  }
}

export class Form {
  constructor(schema, answers, changed) {
    this.fields = schema.columns.map((column, place) => {
      const field = Object.assign(fieldFor(column), { id: `field-${place}`, name: column.name });
      // A half-typed number would flash an error, so a field counts once it is left or entered.
      field.onchange = () => {
        if (field.value.trim()) answers.set(column.name, field.value);
        else answers.delete(column.name);
        changed();
      };
      const hasRange = column.kind === "number" && column.low !== null;
      byId("questions").append(element("div", { className: "field" },
        element("label", { htmlFor: field.id }, titleOf(column)),
        field,
        hasRange && soft(`Seen in training: ${rounded(column.low)} to ${rounded(column.high)}`)));
      return field;
    });
  }

  reset() {
    for (const field of this.fields) field.value = "";
  }

  update() {}
}

function fieldFor(column) {
  if (column.kind === "text") return element("textarea", { rows: 4, autocomplete: "off" });
  if (column.kind === "category") {
    const options = column.states.map(({ label, value }) => element("option", { value }, label));
    return element("select", {}, element("option", { value: "" }, "Not known"), ...options);
  }
  return element("input", { type: column.kind === "date" ? "date" : "text", autocomplete: "off" });
}

// Each setting with its value and where that comes from. A bad value is refused in place.

import { h } from "./dom.js";
import { command } from "./queries.js";
import { action, form, submit } from "./widgets.js";

const SOURCES = {
  default: "default",
  project: "set for this project",
  machine: "set for this machine",
  env: "set by the environment",
};

export const settings = (keys, project) =>
  h(
    ".card.settings",
    keys.map((key) => setting(key, project)),
  );

function setting(key, project) {
  const { name, source } = key;
  const doing = `set ${name}`;
  const unset = () => command("configunset", { project, name });
  async function save({ text }, element) {
    await (text.trim() ? command("configset", { project, name, text }) : unset());
    delete element.dataset.edited;
  }
  const reset = { className: "quiet", "aria-label": `Reset ${name}` };
  return form(
    doing,
    save,
    h(
      "label",
      h(
        "span",
        h("span.name", breakable(name)),
        h("small", { className: source }, SOURCES[source] ?? source),
      ),
      control(key),
    ),
    submit(doing, "Save", { "aria-label": `Save ${name}` }),
    source === key.scope && action(doing, "Reset", unset, reset),
  );
}

const breakable = (name) => name.split(/(?<=\.)/).map((part) => [part, h("wbr")]);

function control({ name, value, choices, expected, secret }) {
  const text = String(value ?? "");
  const shared = { name: "text", "aria-label": name, title: expected };
  if (choices.length) {
    const onchange = ({ target }) => target.form.requestSubmit();
    const option = (it) => h("option", { defaultSelected: it === text }, it);
    return h("select", { ...shared, onchange }, choices.map(option));
  }
  const oninput = ({ target }) => (target.form.dataset.edited = "");
  // A secret's mask must never be saved as its value.
  const shown = secret
    ? { placeholder: text || "not set", required: true }
    : { placeholder: "not set", defaultValue: text };
  return h("input", { ...shared, ...shown, spellcheck: false, oninput });
}

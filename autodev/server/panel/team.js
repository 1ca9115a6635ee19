// A project's team: who is in it, and on which engines.

import { h } from "./dom.js";
import { ask, command } from "./queries.js";
import { action, empty, field, form, loaded, section, submit } from "./widgets.js";
import { chain } from "./words.js";

export function team(project) {
  const list = (mates) =>
    mates.length
      ? mates.map((mate) => teammate(mate, project))
      : empty("No team is set, so a run has one participant, on the installed CLIs.");
  return section(
    "Team",
    h(".card.mates", loaded(ask("teamlook", { project }), list), addForm(project)),
  );
}

function teammate({ name, role, chain: engines }, project) {
  const doing = `mate ${name}`;
  const pin = ({ model, effort }) => command("teampin", { project, name, model, effort });
  const input = (key) =>
    h("input", { name: key, defaultValue: engines[0][key] ?? "", placeholder: "default" });
  return h(
    "details",
    { key: name },
    h("summary", h("strong", name), h("small", chain(engines))),
    form(
      doing,
      pin,
      role && h("p.said.muted", role),
      h(".row", field("Model", input("model")), field("Effort", input("effort"))),
      h(
        ".buttons",
        submit(doing, "Pin", { className: "" }),
        action(doing, `Remove ${name}`, () => command("teamremove", { project, name }), {
          className: "quiet",
        }),
      ),
    ),
  );
}

function addForm(project) {
  // Each agent CLI has one setting NAMEArgs.
  const { keys } = ask("configlook", { project }).value;
  const clis = keys.flatMap(({ name }) => name.match(/.+(?=Args$)/) ?? []);
  const options = clis.map((it) => h("option", it));
  const provider = h("select", { name: "provider" }, options);
  return h(
    "details",
    h("summary", "Add a participant"),
    form(
      "add mate",
      (mate) => command("teamadd", { project, ...mate }),
      h(
        ".row",
        field("Name", h("input", { name: "name", required: true })),
        field("Provider", provider),
      ),
      field("Role", h("input", { name: "role", placeholder: "What it looks after" })),
      h(".buttons", submit("add mate", "Add", { className: "" })),
    ),
  );
}

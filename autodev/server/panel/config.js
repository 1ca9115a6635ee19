// The Config screen: a project's settings and team, and the machine's own.

import { h } from "./dom.js";
import { browserLogin } from "./login.js";
import { permission } from "./notifications.js";
import { phones } from "./phones.js";
import { ask } from "./queries.js";
import { settings } from "./settings.js";
import { change, state } from "./state.js";
import { team } from "./team.js";
import {
  action,
  button,
  form,
  loaded,
  problem,
  section,
  warning,
} from "./widgets.js";
import { nameOf } from "./words.js";

const PERMISSIONS = {
  default:
    "This browser can tell you when a run finishes, stops or needs you, while the panel is open.",
  granted:
    "They are on. This browser tells you while the panel is open, unless something else has.",
  denied: "This browser blocks them. Allow them in its settings for this site.",
  unsupported: "This browser cannot show them.",
};

let chosen;

export function configScreen() {
  return loaded(ask("overview"), (runs) => {
    const project = (chosen ?? runs[0]?.project) || null;
    const config = ask("configlook", { project });
    const machine = ask("configlook", { project: null });
    const keys = (scope) => (it) =>
      settings(
        it.keys.filter((key) => key.scope === scope),
        project,
      );
    return [
      h("h1", "Config"),
      picker(project, runs),
      config.value?.problems.map(warning),
      h(
        ".columns.even",
        project &&
          h(
            ".stack",
            { key: project },
            section("Project settings", loaded(config, keys("project"))),
          ),
        h(
          ".stack",
          project && config.value && h("div", { key: project }, team(project)),
          section("Machine settings", loaded(config.error ? machine : config, keys("machine"))),
          notifications(),
          phones(),
          browserLogin(project),
        ),
      ),
      h("small", `AutoDev ${state.version}`),
    ];
  });
}

function picker(project, runs) {
  function choose(folder) {
    chosen = folder.trim();
    state.errors.clear();
    change();
  }
  const known = ({ project: it }) =>
    button(nameOf(it), () => choose(it), { title: it, "aria-pressed": it === project });
  const input = h("input", {
    name: "folder",
    defaultValue: project,
    placeholder: "A project's full path",
    "aria-label": "Project folder",
    onchange: ({ target }) => target.form.requestSubmit(),
  });
  return h(
    ".picker",
    runs.map(known),
    form("project", ({ folder }) => choose(folder), input),
  );
}

function notifications() {
  const allow = () => Notification.requestPermission();
  return section(
    "Desktop notifications",
    h(
      ".card",
      h("p.muted", PERMISSIONS[permission()]),
      permission() === "default" && h(".buttons", action("allow", "Allow notifications", allow)),
      problem("allow"),
    ),
  );
}

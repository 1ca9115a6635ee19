// Every project at a glance. Only what needs the user is loud, and it comes first.

import { h } from "./dom.js";
import { ask } from "./queries.js";
import { openStart } from "./start.js";
import { isUser } from "./state.js";
import { activityOf, dot, isUnderWay, needsUser, stateBadge } from "./status.js";
import { button, empty, facts, loaded, prose } from "./widgets.js";
import { count, dollars, duration, nameOf, spend } from "./words.js";

export function projectsScreen() {
  const start = isUser() && button("Start a run", () => openStart());
  return [h("header.title", h("h1", "Projects"), start), loaded(ask("overview"), tiles)];
}

function tiles(runs) {
  if (!runs.length) return empty('No run yet. `autodev start "a goal"` in a project begins one.');
  const urgency = (run) => 2 * needsUser(run) + isUnderWay(run);
  return h(".tiles", runs.toSorted((a, b) => urgency(b) - urgency(a)).map(tile));
}

function tile(run) {
  const waits = run.waits.length;
  const cap = run.maxSpendUsd ? ` of ${dollars(run.maxSpendUsd)}` : "";
  const member = (it) => h("li", dot(it), h("strong", it.name), h("span", activityOf(run, it)));
  return h(
    "a.card.tile",
    { key: run.project, href: `#/run/${run.run}`, className: needsUser(run) && "loud" },
    h("header", h("h2", { title: run.project }, nameOf(run.project)), stateBadge(run)),
    h("p.gist", run.goal.slice(0, 400)),
    waits > 0 && h("p.call", `${count(waits, "card")} ${waits > 1 ? "need" : "needs"} you`),
    run.detail && h("p", { className: needsUser(run) ? "call" : "muted" }, prose(run.detail)),
    isUnderWay(run) && h("ul.crew", run.team.map(member)),
    h("small", facts(`${run.landed} landed`, duration(run.runtimeMin), spend(run) + cap)),
  );
}

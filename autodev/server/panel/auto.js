// The auto-mode chip: two taps switch it on, and one ends it.

import { h } from "./dom.js";
import { ask, command } from "./queries.js";
import { act } from "./state.js";
import { action, button, closeDialog, dialog, openDialog, problem, warning } from "./widgets.js";
import { clock } from "./words.js";

const WHAT_HAPPENS = [
  "Agents' questions are refused, and those open now are cancelled. You can answer them later.",
  "Cards, gates and proposals are shelved. Nothing is approved for you.",
  "Your phone is told only of a run's end, and silently.",
  "The main tower keeps watch, and may settle a question that your own instructions cover.",
];

export function autoChip() {
  const { mode, since } = ask("autolook").value ?? {};
  const on = mode === "on";
  const label = on ? `Auto mode · since ${clock(since)}` : "Auto mode";
  const props = { className: "chip", "aria-pressed": on, title: on ? "End auto mode" : "" };
  return action("auto", label, on ? () => command("autooff") : draft, props);
}

async function draft() {
  const { mode } = await command("autodraft");
  if (mode !== "drafted") return;
  openDialog(() => dialog({ title: "Switch auto mode on?", onclose: dropDraft }, confirmation()));
}

export function confirmation() {
  async function confirm() {
    await command("autoconfirm");
    closeDialog();
  }
  return [
    h("p", "In auto mode nothing waits for you, in any project:"),
    h(
      "ul.points",
      WHAT_HAPPENS.map((point) => h("li", point)),
    ),
    ask("towerlook").value?.terms.warnings.map((text) => warning(`Main tower: ${text}`)),
    problem("confirm auto"),
    h(
      ".buttons",
      action("confirm auto", "Switch it on", confirm, { className: "primary" }),
      button("Not now", dropDraft),
    ),
  ];
}

function dropDraft() {
  closeDialog();
  act("auto", async () => {
    // If it has been confirmed elsewhere meanwhile, `autooff` would end the night.
    if ((await command("autolook")).mode === "drafted") await command("autooff");
  });
}

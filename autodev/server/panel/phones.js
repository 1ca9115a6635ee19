// Pairing a phone, and revoking one.

import { h } from "./dom.js";
import { ask, command, outdate } from "./queries.js";
import {
  action,
  closeDialog,
  dialog,
  loaded,
  openDialog,
  problem,
  section,
  warning,
} from "./widgets.js";
import { clock, when } from "./words.js";

const QUIET_ZONE = 4;

export function phones() {
  return section(
    "Phones",
    h(
      ".card",
      h(
        "p.muted",
        "A phone can watch, answer, talk and switch auto mode. It cannot change settings.",
      ),
      loaded(ask("phones"), (paired) => paired.length > 0 && h("ul.list", paired.map(phone))),
      h(".buttons", action("phones", "Pair a phone", invite)),
      problem("phones"),
    ),
  );
}

function phone({ id, name, pairedAt }) {
  return h(
    "li",
    { key: id },
    h("div", h("strong", name), h("small", `paired ${when(pairedAt)}`)),
    action("phones", "Revoke", () => command("revoke", { id }), { "aria-label": `Revoke ${name}` }),
  );
}

async function invite() {
  const { url, code, expiresAt, local, qr } = await command("invite", { kind: "phone" });
  function onclose() {
    outdate();
    closeDialog();
  }
  openDialog(() =>
    dialog(
      { title: "Pair a phone", onclose },
      local &&
        warning(
          "Only this machine can reach this address. `autodev pair --help` says how to change that.",
        ),
      h("canvas.qr", {
        role: "img",
        "aria-label": "QR code",
        mounted: (canvas) => paint(canvas, qr),
      }),
      h("p", "Scan it, or open ", h("code", new URL(url).origin), " and type this code:"),
      h("p.code", code),
      h("small", `It works once, until ${clock(expiresAt)}.`),
    ),
  );
}

function paint(canvas, rows) {
  canvas.width = canvas.height = rows.length + 2 * QUIET_ZONE;
  const pen = canvas.getContext("2d");
  pen.translate(QUIET_ZONE, QUIET_ZONE);
  rows.forEach((row, y) => row.forEach((dark, x) => dark && pen.fillRect(x, y, 1, 1)));
}

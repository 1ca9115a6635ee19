// The frame around every screen, and which screen the address names.

import { signedIn } from "./api.js";
import { autoChip } from "./auto.js";
import { inboxScreen } from "./cards.js";
import { configScreen } from "./config.js";
import { draw, h } from "./dom.js";
import { welcomeBack } from "./morning.js";
import { projectsScreen } from "./projects.js";
import { ask, outdate } from "./queries.js";
import { runScreen } from "./run.js";
import { signedOutScreen, signInFromAddress } from "./signin.js";
import { change, isUser, onChange, state } from "./state.js";
import { follow } from "./stream.js";
import { towerScreen } from "./tower.js";
import { empty, problem } from "./widgets.js";

const PLACES = [
  { path: "", label: "Projects", screen: projectsScreen },
  { path: "run", screen: (run, view) => (run ? runScreen(run, view) : projectsScreen()), under: "" },
  { path: "inbox", label: "Inbox", screen: inboxScreen },
  { path: "tower", label: "Tower", screen: towerScreen },
  { path: "config", label: "Config", screen: configScreen, notForPhones: true },
];

function page() {
  document.title = "AutoDev";
  if (!signedIn()) return [signedOutScreen()];
  if (!state.role) return [h("main", { key: "connecting" }, offline() || empty("Connecting…"))];

  const [, path, ...rest] = location.hash.split("/");
  const places = PLACES.filter((place) => isUser() || !place.notForPhones);
  const here = places.find((place) => place.path === path) ?? places[0];
  const waits = ask("inbox").value?.length ?? 0;
  if (waits) document.title = `(${waits}) AutoDev`;
  return [
    h(
      "header.top",
      h("a.brand", { href: "#/" }, h("img", { src: "/panel/icon.svg", alt: "" }), "AutoDev"),
      h(
        "nav.places",
        places.map((place) => place.label && tab(place, here, waits)),
      ),
      autoChip(),
    ),
    h("main", { key: path + rest[0] }, offline(), problem("auto"), here.screen(...rest)),
    state.dialog ? state.dialog() : welcomeBack(),
  ];
}

function tab({ path, label }, here, waits) {
  const current = path === (here.under ?? here.path) ? "page" : null;
  const tally = path === "inbox" && waits > 0 && h("span.tally", waits);
  return h("a", { href: `#/${path}`, "aria-current": current }, label, tally);
}

const offline = () =>
  state.offline &&
  h("p.warning.offline", { role: "status" }, "The connection is down. Trying again…");

onChange(() => draw(document.getElementById("panel"), page()));

addEventListener("hashchange", () => {
  state.errors.clear();
  outdate();
  change();
  signInFromAddress();
});

// Settings may have been edited elsewhere, and no event says so.
addEventListener("focus", () => outdate());

await signInFromAddress();
follow();
change();

// Trading a one-use code for this browser's own token.

import { enter } from "./api.js";
import { h } from "./dom.js";
import { act } from "./state.js";
import { follow } from "./stream.js";
import { field, form, prose, submit } from "./widgets.js";

const DEVICES = ["iPhone", "iPad", "Android", "Windows", "Mac", "Linux"];

async function signIn(code) {
  const name = DEVICES.find((device) => navigator.userAgent.includes(device)) ?? "Browser";
  await enter(code.trim(), name);
  follow();
}

export async function signInFromAddress() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (!code) return;
  history.replaceState(null, "", location.pathname);
  await act("sign in", () => signIn(code));
}

export function signedOutScreen() {
  const code = { name: "code", required: true, spellcheck: false, autocapitalize: "off" };
  return h(
    "main.signed-out",
    { key: "signed out" },
    h("img", { src: "/panel/icon.svg", alt: "" }),
    h("h1", "You are signed out"),
    h("p", prose("On the machine that runs AutoDev, `autodev panel` opens this page signed in.")),
    h("p", prose("For a phone, run `autodev pair` there, and scan or type its code.")),
    form(
      "sign in",
      (values) => signIn(values.code),
      h(".row", field("Code", h("input", code)), submit("sign in", "Sign in")),
    ),
  );
}

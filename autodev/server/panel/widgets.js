// The parts that every screen is made of.

import { h } from "./dom.js";
import { act, change, state } from "./state.js";

export const section = (title, ...children) => h("section", h("h2", title), children);

export const empty = (text) => h("p.empty", prose(text));

export const warning = (text) => h("p.warning", prose(text));

export const badge = (text, tone) => h("span.badge", { className: tone }, text);

export const field = (label, control) => h("label.field", h("span", label), control);

export const facts = (...parts) => parts.filter(Boolean).join(" · ");

/** The host's sentences put commands in backticks. */
export const prose = (text) =>
  text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));

/** Any other scheme, such as `javascript:`, stays text. */
export function link(url) {
  if (!/^https?:\/\//i.test(url)) return h("code", url);
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url);
}

export function loaded({ value, error }, describe) {
  const failure = error && h("p.problem", { role: "alert" }, prose(error));
  if (value !== undefined) return [failure, describe(value)];
  return failure || h("p.empty.late", "Loading…");
}

/** Why the action of that name failed, if it did. */
export const problem = (name) =>
  state.errors.has(name) && h("p.problem", { role: "alert" }, prose(state.errors.get(name)));

export const button = (label, onclick, props) =>
  h("button", { type: "button", onclick, ...props }, label);

// A button that is really disabled loses the focus.
const whileBusy = (name) => ({ "aria-disabled": state.busy.has(name) || null });

export const action = (name, label, work, props) =>
  button(label, () => act(name, work), { ...whileBusy(name), ...props });

export const submit = (name, label, props) =>
  h("button", { className: "primary", ...whileBusy(name), ...props }, label);

/** `work` gets the values and the form. Success resets it, unless more was typed meanwhile. */
export function form(name, work, ...children) {
  function onsubmit(event) {
    event.preventDefault();
    const element = event.target;
    const read = () => Object.fromEntries(new FormData(element));
    const values = read();
    act(name, async () => {
      await work(values, element);
      if (JSON.stringify(read()) === JSON.stringify(values)) element.reset();
    });
  }
  return h("form", { key: name, onsubmit, autocomplete: "off" }, children, problem(name));
}

/** Enter sends, and Shift-Enter makes a new line; on a touch screen only the button sends. */
export function messageBox(label, props) {
  function onkeydown(event) {
    const typing = event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches;
    if (event.key !== "Enter" || typing) return;
    event.preventDefault();
    event.target.form.requestSubmit();
  }
  const named = { name: "text", placeholder: label, "aria-label": label };
  return h("textarea", { ...named, rows: 1, required: true, onkeydown, ...props });
}

export function openDialog(describe) {
  state.errors.clear();
  change({ dialog: describe });
}

export const closeDialog = () => change({ dialog: null });

export function dialog({ title, onclose = closeDialog, className }, ...children) {
  function mounted(element) {
    element.showModal();
    // Not the close button: a key meant for the page must not dismiss a dialog that has just come.
    if (document.activeElement.matches(".close")) element.querySelector("h1").focus();
  }
  return h(
    "dialog",
    { key: title, className, "aria-label": title, onclose, mounted },
    h(
      "header",
      h("h1", { tabIndex: -1 }, title),
      button("×", onclose, { className: "close", "aria-label": "Close" }),
    ),
    h(".stack", children),
  );
}

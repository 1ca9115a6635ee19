// What this page knows that the server does not. Any change redraws it.

export const state = {
  /** "user" or "phone", once the server has said. */
  role: null,
  version: null,
  offline: false,
  /** What each participant is doing now, by run and name. */
  activity: {},
  /** Describes the open dialog. */
  dialog: null,
  /** The actions that are under way, and why others failed, by name. */
  busy: new Set(),
  errors: new Map(),
};

export const isUser = () => state.role === "user";

let redraw;
let due = false;

export function onChange(listener) {
  redraw = listener;
}

export function change(fields = {}) {
  Object.assign(state, fields);
  if (due) return;
  due = true;
  queueMicrotask(() => {
    due = false;
    redraw();
  });
}

/** Does something for the user, once at a time, and keeps its error for `problem(name)`. */
export async function act(name, work) {
  if (state.busy.has(name)) return;
  state.busy.add(name);
  state.errors.delete(name);
  change();
  try {
    await work();
  } catch (error) {
    state.errors.set(name, error.message);
  } finally {
    state.busy.delete(name);
    change();
  }
}

// A git patch, file by file.

import { h } from "./dom.js";
import { empty } from "./widgets.js";

const FOLDED_FROM_LINES = 400;
const KINDS = { "+": "added", "-": "removed", "@": "hunk" };

export function diff(patch) {
  const files = patch.split(/^diff --git /m).slice(1);
  return files.length ? h(".diff", files.map(file)) : empty("Nothing has changed yet.");
}

function file(text) {
  const [names, ...rest] = text.replace(/\n$/, "").split("\n");
  const firstHunk = rest.findIndex((line) => line.startsWith("@@"));
  const lines = firstHunk < 0 ? [] : rest.slice(firstHunk);
  const total = (sign) => lines.filter((line) => line[0] === sign).length;
  // With no lines, the header says what happened: a new mode or name, or binary content.
  const header = () => rest.join("\n").replace(/(?<=GIT binary patch)[^]*/, "");
  return h(
    "details",
    { key: names, open: lines.length < FOLDED_FROM_LINES },
    h(
      "summary",
      h("span.path", names.match(/ "?b\/(.*?)"?$/)?.[1] ?? names),
      h("span.added", `+${total("+")}`),
      h("span.removed", `−${total("-")}`),
    ),
    h("pre", { tabIndex: 0 }, lines.length ? blocks(lines) : h("span", header())),
  );
}

/** Neighbouring lines of one kind share an element, which keeps a long diff light. */
function blocks(lines) {
  const found = [];
  for (const line of lines) {
    const kind = KINDS[line[0]] ?? "";
    if (found.at(-1)?.kind !== kind) found.push({ kind, lines: [] });
    found.at(-1).lines.push(line);
  }
  return found.map(({ kind, lines }) => h("span", { className: kind }, lines.join("\n")));
}

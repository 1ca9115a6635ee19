// Follows the server's events for as long as this browser is signed in.

import { get, lines, send, signedIn } from "./api.js";
import { announce } from "./notifications.js";
import { outdate } from "./queries.js";
import { change } from "./state.js";

const SILENCE_MS = 45_000;
const RETRY_MS = [250, 500, 1000, 2000, 5000];

let following = null;

export async function follow() {
  following?.abort();
  const { signal } = (following = new AbortController());
  const place = { seq: null, failures: 0 };
  while (signedIn() && !signal.aborted) {
    await listen(place, signal).catch(() => {}); // however it ends, the cure is to connect again
    if (signal.aborted) return;
    change({ offline: signedIn(), activity: {} });
    const delay = RETRY_MS[place.failures++] ?? RETRY_MS.at(-1);
    await new Promise((resume) => setTimeout(resume, delay));
  }
}

async function listen(place, signal) {
  const silence = new AbortController();
  const giveUpLater = () => setTimeout(() => silence.abort(), SILENCE_MS);
  const { seq: present, role, version } = await send("ping", {}, AbortSignal.timeout(SILENCE_MS));
  place.seq ??= present;
  let timer = giveUpLater();
  try {
    const query = { after: place.seq, follow: "", live: "" };
    const response = await get("events", query, AbortSignal.any([signal, silence.signal]));
    place.failures = 0;
    outdate();
    change({ role, version, offline: false });
    for await (const event of lines(response)) {
      clearTimeout(timer);
      timer = giveUpLater();
      if (event.event === "live") {
        change({ activity: event.activity });
        continue;
      }
      place.seq = event.seq;
      outdate(event);
      if (event.seq > present) announce(event);
    }
  } finally {
    clearTimeout(timer);
  }
}

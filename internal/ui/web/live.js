// Listens for changes, and connects again whenever the stream breaks.

import { request } from "./api.js";

const longestPause = 4000;

/**
 * listen calls back at every change and every break, until it is stopped.
 * EventSource would do, but cannot send the token as a header.
 * @param {(connected: boolean) => void} changed
 * @returns {() => void} stop
 */
export function listen(changed) {
  const stopper = new AbortController();
  let pause = 0;
  async function follow() {
    const stream = (await request("live", {}, { signal: stopper.signal })).body?.getReader();
    while (stream && !(await stream.read()).done) {
      pause = 0;
      changed(true);
    }
  }
  async function keepFollowing() {
    await follow().catch(() => {}); // the refresh that follows reports the reason
    if (stopper.signal.aborted) return;
    changed(false);
    pause = Math.min(2 * pause + 250, longestPause);
    setTimeout(keepFollowing, pause);
  }
  keepFollowing();
  return () => stopper.abort();
}

// Calls the JSON routes.

/** @import { Answers } from "./types.js" */
import { queryOf } from "./address.js";

/** Refusal is an answer that says no, unlike a server that cannot be reached. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Unreachable is a request that got no answer. */
export class Unreachable extends Error {}

/**
 * signIn keeps the link's token, or trades its one-time ticket for that. Either leaves the address bar
 * at once, and so stays out of screenshots and copied links.
 */
async function signIn() {
  const given = new URLSearchParams(location.search);
  const [token, ticket] = [given.get("token"), given.get("ticket")];
  if (token || ticket) history.replaceState(null, "", location.pathname + location.hash);
  if (token) localStorage.setItem("token", token);
  if (!ticket) return;
  const response = await fetch(`/api/token?${queryOf({ ticket })}`, { method: "POST" });
  if (response.ok) localStorage.setItem("token", (await response.json()).token);
}

// If it fails, so does the first request, which says why.
const signedIn = signIn().catch(() => {});

/**
 * @param {string} route
 * @param {Record<string, string | number | undefined>} params
 * @param {RequestInit} init
 */
export async function request(route, params, init = {}) {
  await signedIn;
  const headers = { Authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(`/api/${route}?${queryOf(params)}`, { ...init, headers }).catch(() => {
    throw new Unreachable("The dashboard's server cannot be reached.");
  });
  if (!response.ok) throw new Refusal((await response.json()).error, response.status);
  return response;
}

/** @param {Response} response */
function noticesOf(response) {
  const header = response.headers.get("Agentsync-Notice");
  return header ? header.split(", ").map((notice) => decodeURIComponent(notice.replaceAll("+", " "))) : [];
}

/**
 * @template {keyof Answers} R
 * @param {R} route
 * @param {Record<string, string | number | undefined>} params
 * @returns {Promise<Answers[R] & {notices: string[]}>}
 */
export async function get(route, params = {}) {
  const response = await request(route, params);
  return { ...(await response.json()), notices: noticesOf(response) };
}

/**
 * @param {string} route
 * @param {object} body
 * @param {Record<string, string>} params
 * @returns {Promise<{result: any, notices: string[]}>}
 */
export async function post(route, body, params) {
  const response = await request(route, params, { method: "POST", body: JSON.stringify(body) });
  return { result: await response.json(), notices: noticesOf(response) };
}

// The address says what is shown: #/VIEW?PARAMS. Back, reload and bookmarks follow from that.

/** @import { Params } from "./types.js" */

export function here() {
  const [, view, query] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view: view || "overview", params: Object.fromEntries(new URLSearchParams(query)) };
}

/**
 * link is the address of a view in the current project.
 * @param {string} view
 * @param {Record<string, string | number | undefined>} params
 */
export function link(view, params = {}) {
  const query = queryOf(params);
  return `#/${view}${query && "?"}${query}`;
}

/** @param {Record<string, string | number | undefined>} params of which the empty ones are left out */
export function queryOf(params) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries({ project: here().params.project, ...params })) {
    if (value) query.set(name, String(value));
  }
  return query.toString();
}

/** linkHere is the current address with some parameters changed. @param {Params} params */
export const linkHere = (params) => link(here().view, { ...here().params, ...params });

/** adjust changes parameters without adding to the history. @param {Params} params */
export const adjust = (params) => location.replace(linkHere(params));

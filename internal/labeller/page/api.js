// The server's routes, and their types.

/**
 * @typedef {[x: number, y: number, width: number, height: number]} Box
 * @typedef {{class: string, box: Box, rejected?: boolean, ignore?: boolean, crowd?: boolean, truncated?: boolean}} Mark
 * @typedef {{photo: string, version: string, mark: Mark, score: number}} Match
 * @typedef {{photo: string, before?: Mark, after?: Mark}} Edit
 * @typedef {{photo: string, classes: string[], done: boolean}} Check
 * @typedef {{add_class?: string, changes?: Edit[], checks?: Check[], rename?: {from: string, to: string}, complete?: string}} Action
 * @typedef {{id: number, name: string, boxes: number, unchecked: number}} Class
 * @typedef {{photos: number, prepared: number, unreadable: number, seconds_left: number}} Progress
 * @typedef {{version: string, actions: number, folder: string, labels: string, notes?: string[], progress: Progress, done: number,
 *   classes: Class[], known?: string[], doing: string, failure: string, learning: boolean}} State
 * @typedef {{name: string, version: string, boxes: number, done: boolean, failure?: string}} Photo
 * @typedef {Photo & {width: number, height: number, marks: Mark[], proposals: Match[], prepared: boolean,
 *   place: number, before: string, after: string}} OpenPhoto
 * @typedef {{right: number, of: number, low: number, high: number}} Share
 * @typedef {{matches: Match[], total: number, behind: boolean, siblings?: string[], known: boolean,
 *   quality: {precision: Share, recall: Share, unfound: number}}} Matches
 * @typedef {{state: State, photos: {total: number, photos: Photo[]}, photo: OpenPhoto, matches: Matches,
 *   next: Photo, do: {step: string}, undo: {step: string}}} Replies
 * @typedef {Record<string, string | number>} Query
 */

/** An answer that is an error, or with status 0 none. */
export class Failure extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export const failure = (error) => (error instanceof Failure ? error : new Failure(String(error), 0));

/** @param {Query} query */
export const encode = (query) => new URLSearchParams(Object.entries(query).map(([key, value]) => [key, String(value)])).toString();

/** @param {string} route @param {Query} query @param {RequestInit} [options] */
export async function request(route, query, options) {
  const response = await fetch(`api/${route}?${encode(query)}`, options).catch(() => undefined);
  if (!response) throw new Failure("hdet does not answer", 0);
  if (!response.ok) throw new Failure(await response.json().then((body) => body.error, () => response.statusText), response.status);
  return response;
}

/** @template {keyof Replies} Route @param {Route} route @param {Query} [query] @returns {Promise<Replies[Route]>} */
export const get = async (route, query = {}) => (await request(route, query)).json();

/**
 * @template {keyof Replies} Route @param {Route} route
 * @param {Action | {step: string} | {names: string[]}} body @returns {Promise<Replies[Route]>}
 */
export const post = async (route, body) => (await request(route, {}, { method: "POST", body: JSON.stringify(body) })).json();

/** @param {string} name @param {string} version @param {number} side @param {Box} [box] */
export const pictureURL = (name, version, side, box) => `api/picture?${encode({ name, version, side, box: box ? JSON.stringify(box) : "" })}`;

/** Marks are known by their values. @param {Mark} mark */
export const keyOf = (mark) => JSON.stringify([mark.class, mark.box, !!mark.rejected]);

/** @param {Box} a @param {Box} b */
export function iou(a, b) {
  /** @param {number} i */
  const common = (i) => Math.max(Math.min(a[i] + a[i + 2], b[i] + b[i + 2]) - Math.max(a[i], b[i]), 0);
  const both = common(0) * common(1);
  return both / (a[2] * a[3] + b[2] * b[3] - both);
}

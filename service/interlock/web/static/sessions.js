/** @import { Feed } from "./feed.js" */
/** @import { Page, Session } from "./types.js" */
import { get } from "./api.js";
import { emptyState, facts, h, heading, route, setText } from "./dom.js";
import { FilterForm } from "./filters.js";
import { counted, moment } from "./format.js";
import { Grants } from "./grants.js";
import { PagedList } from "./paging.js";
import { grouped, Queue } from "./queue.js";
import { SteadyList } from "./steady.js";
import { code, detailRows, originLine } from "./text.js";

/**
 * @param {Feed} feed
 * @param {Record<string, string>} filter
 * @returns {Promise<Page>}
 */
export async function sessionsPage(feed, filter) {
  const search = filter["search"] ?? "";
  const nothing = search
    ? emptyState("No sessions match", h("a", { href: "#/sessions" }, "See all sessions"))
    : emptyState("No sessions yet", "One opens when an agent is first stopped, or reports its phase.");
  const list = new PagedList((page) => get("sessions", { search, page }), row, nothing);
  await list.reload();
  const fields = new FilterForm(filter);
  const field = fields.input("Search", "search", { type: "search", placeholder: "Agent, project or id" });

  function tick() {
    const waiting = grouped([...feed.pending.values()], ({ origin }) => origin.sessionId);
    for (const badge of list.element.querySelectorAll(".waiting")) {
      const count = waiting.get(badge.getAttribute("data-session") ?? "")?.length ?? 0;
      setText(badge, count > 0 ? `${String(count)} waiting` : "");
    }
  }

  const content = [heading("Sessions"), fields.draw("sessions", [field]), list.element];
  return { content, tick, reload: list.reload.bind(list) };
}

/**
 * @param {Feed} feed
 * @param {string} id
 * @returns {Promise<Page>}
 */
export async function sessionPage(feed, id) {
  const session = await get("session", { id });
  const list = new SteadyList();
  const queue = new Queue(
    feed,
    list,
    ({ origin }) => origin.sessionId === session.id,
    "Waiting for an answer",
  );
  const grants = new Grants(feed, list, session.grants, "In force");
  const nothing = emptyState("Nothing is open", "Its prompts, approvals and departures will appear here.");
  let figures = summary(session);

  function tick() {
    queue.tick();
    nothing.hidden = !list.isEmpty;
  }

  async function reload() {
    const latest = await get("session", { id: session.id });
    const fresh = summary(latest);
    if (!fresh.isEqualNode(figures)) {
      // A summary that has grown would push the buttons down, so it keeps its height and scrolls.
      if (!list.isEmpty) fresh.style.height = `${String(figures.getBoundingClientRect().height)}px`;
      figures.replaceWith(fresh);
      figures = fresh;
    }
    grants.update(latest.grants);
  }

  const title = heading(
    "Session",
    h("a", { href: route("history", { session: session.id }) }, "Its history"),
  );
  return { content: [title, figures, list.element, nothing], tick, reload };
}

/** @param {Session} session */
function summary(session) {
  const { origin } = session;
  return facts(
    [
      ["Agent", origin.agent],
      ["Project", code(origin.project)],
      ["Requester", origin.requester],
      ["Id", code(origin.session)],
      ["Last active", moment(session.lastActiveAt)],
      ...detailRows(session.details),
      ["Last push", session.lastPushAt !== null && moment(session.lastPushAt)],
    ],
    "panel figures",
  );
}

/** @param {Session} session */
function row(session) {
  const count = (/** @type {string} */ kind, /** @type {string} */ noun) => {
    const { length } = session.grants.filter((grant) => grant.kind === kind);
    return length > 0 && counted(length, noun);
  };
  const notes = [
    ...session.details.map(({ label, text }) => `${label}: ${text}`),
    count("departure", "open departure"),
    count("approval", "usable approval"),
  ].filter(Boolean);
  return h(
    "a",
    { class: "row", href: route("session", { id: session.id }) },
    h(
      "span",
      { class: "what" },
      h("span", { class: "tag waiting", "data-session": session.id }),
      originLine(session.origin),
    ),
    moment(session.lastActiveAt),
    h("span", { class: "where" }, code(session.origin.session), ["", ...notes].join(" · ")),
  );
}

/** @import { Approval, Child, Decision, Session } from "./types.js" */
import { get, post } from "./api.js";
import { command } from "./card-body.js";
import { button, emptyState, facts, h, heading, route } from "./dom.js";
import { counted, moment, sentence } from "./format.js";
import { pagedList } from "./paging.js";

export async function sessionsPage() {
  const list = await pagedList(async (page) => {
    const { sessions, next } = await get("sessions", { page });
    return { rows: sessions.map(row), next };
  });
  return [
    heading("Sessions"),
    list ?? emptyState("No sessions yet", "One opens when an agent is first stopped, or reports its phase."),
  ];
}

/** @param {string} id */
export async function sessionPage(id) {
  const [session] = id ? (await get("sessions", { session: id })).sessions : [];
  if (!session) return [emptyState("No such session", h("a", { href: "#/sessions" }, "See all sessions"))];
  return [
    heading(session.label, h("a", { href: route("history", { session: id }) }, "History")),
    facts(
      [
        ["Phase", session.phase],
        ["Slice", session.slice || "none"],
        ["Sizing", session.sizing ?? "none"],
        ["Jev", session.jev],
        ["Last push", session.lastPushAt === null ? "never" : moment(session.lastPushAt)],
      ],
      "panel figures",
    ),
    section("Unused approvals", session.approvals.map(approval)),
    section("Open departures", session.departures.map(departure)),
  ];
}

/** @param {Session} session */
function row(session) {
  const notes = [
    session.slice && `slice ${session.slice}`,
    session.departures.length > 0 && counted(session.departures.length, "open departure"),
    session.approvals.length > 0 && counted(session.approvals.length, "unused approval"),
  ];
  return h(
    "a",
    { class: "session", href: route("session", { id: session.id }) },
    h("span", { class: "tag" }, session.phase),
    h("span", { class: "what code" }, session.label),
    h("time", {}, moment(session.openedAt)),
    h("span", { class: "where" }, notes.filter(Boolean).join(" · ") || "Nothing open"),
  );
}

/**
 * @param {string} title
 * @param {HTMLElement[]} items
 */
function section(title, items) {
  const rows = items.length > 0 ? items : [h("p", { class: "item quiet" }, "None")];
  return h("section", { class: "group" }, h("h2", {}, title), h("div", { class: "panel rows" }, ...rows));
}

/** @param {Approval} approval */
function approval(approval) {
  const details = facts([
    ["Approved by", approval.reviewer],
    ["Folder", approval.cwd && h("span", { class: "code" }, approval.cwd)],
    ["Lapses", moment(approval.expiresAt ?? 0)],
  ]);
  return item([command(approval), details], "Revoke", "Revoked", () =>
    post("revoke-approval", { id: approval.id }),
  );
}

/** @param {Decision} entry */
function departure(entry) {
  const title = h("p", {}, h("span", { class: "gate code" }, entry.gate), " ", h("strong", {}, entry.chosen));
  const details = facts([
    ["Default", entry.default],
    ["Why", entry.why],
    ["Cost if wrong", entry.costIfWrong],
    ["Scope", entry.scope],
    ["Revisit when", entry.revisitWhen],
  ]);
  return item([title, details], "Close", "Closed", () => post("close-departure", { id: entry.subjectId }));
}

/**
 * Something open, with the button that ends it. It stays in place afterwards.
 * @param {Child[]} content
 * @param {string} verb
 * @param {string} done
 * @param {() => Promise<null>} end
 */
function item(content, verb, done, end) {
  const problem = h("p", { class: "problem", role: "alert" });
  const action = button(verb, "secondary", async () => {
    action.disabled = true;
    try {
      await end();
      action.textContent = done;
      problem.textContent = "";
      element.classList.add("done");
    } catch (error) {
      problem.textContent = sentence(error);
      action.disabled = false;
    }
  });
  const element = h("div", { class: "item" }, h("div", { class: "body" }, ...content, problem), action);
  return element;
}

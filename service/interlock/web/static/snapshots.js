/** @import { Feed } from "./feed.js" */
/** @import { Page, Snapshot } from "./types.js" */
import { get, post } from "./api.js";
import { evidencePanel } from "./card-body.js";
import { emptyState, h, heading, route } from "./dom.js";
import { FilterForm } from "./filters.js";
import { moment, sentence } from "./format.js";
import { PagedList } from "./paging.js";
import { onDeliberatePress } from "./steady.js";
import { code, commandBlock, headline, originLine, remark } from "./text.js";

/**
 * @param {Feed} _
 * @param {Record<string, string>} filter
 * @returns {Promise<Page>}
 */
export async function snapshotsPage(_, filter) {
  const project = filter["project"] ?? "";
  const nothing = emptyState(
    project ? "No snapshots match" : "No snapshots yet",
    "Before a call deletes or overwrites local work, Interlock saves that work and lists it here.",
  );
  const list = new PagedList((page) => get("snapshots", { project, page }), row, nothing);
  await list.reload();
  const fields = new FilterForm(filter);
  const form = fields.draw("snapshots", [fields.input("Project", "project")]);
  return { content: [heading("Snapshots"), form, list.element], reload: list.reload.bind(list) };
}

/**
 * What undoing one snapshot would do, and the button that does it.
 * @param {Feed} feed
 * @param {string} id
 * @returns {Promise<Page>}
 */
export async function snapshotPage(feed, id) {
  const { call, changes, whyNot } = await get("undo-plan", { id });
  const result = h("p", { role: "status" });
  const undo = h("button", { type: "button", class: "primary" }, "Undo");
  onDeliberatePress(undo, async () => {
    undo.disabled = true;
    try {
      result.replaceChildren(remark((await post("undo", { id })).message));
      result.className = "";
    } catch (error) {
      result.textContent = sentence(error);
      result.className = "problem";
      undo.disabled = false;
    }
  });
  const mayUndo = feed.mayAnswer && whyNot === "";
  const panel = h(
    "div",
    { class: "panel body undo" },
    h("h2", {}, "Snapshot ", code(id)),
    call.length > 0 && h("p", { class: "quiet" }, "It was taken before this call:"),
    call.length > 0 && commandBlock(call),
    changes.length > 0 && evidencePanel("An undo would", changes),
    h(
      "p",
      { class: "quiet" },
      remark(whyNot || "Whatever an undo overwrites is saved first, as a new snapshot."),
    ),
    mayUndo && h("div", { class: "choices" }, undo),
    result,
  );
  return { content: [heading("Undo", h("a", { href: "#/snapshots" }, "All snapshots")), panel] };
}

/** @param {Snapshot} snapshot */
function row(snapshot) {
  return h(
    "a",
    { class: "row", href: route("snapshot", { id: snapshot.id }) },
    headline(snapshot.headline, true, "what"),
    moment(snapshot.takenAt),
    h("span", { class: "where" }, originLine(snapshot.origin), "· ", code(snapshot.id)),
  );
}

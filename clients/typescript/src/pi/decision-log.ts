import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf, tell } from "./service.js";

/**
 * The repository's copy of the decision log, `docs/decisions/YYYY-MM.md`.
 *
 * An approval's entry is written after its command has run. Written before, it would make
 * `git rebase` refuse a dirty tree, and `git reset --hard` or `git clean` would erase it.
 */
export class DecisionLog {
  readonly #owed = new Set<string>();

  /** Notes entries to write later, at the end of the run at the latest. */
  owe(markdown: string): string {
    this.#owed.add(markdown);
    return markdown;
  }

  /** Writes entries now, and returns the file, or nothing if it could not be written. */
  settle(ctx: ExtensionContext, markdown: string): string | undefined {
    this.#owed.delete(markdown);
    try {
      const root = repositoryRoot(ctx.cwd) ?? ctx.cwd;
      const entries = markdown.split(/^(?=### )/m).filter((entry) => entry.trim());
      return entries.map((entry) => append(root, entry.trim())).at(-1);
    } catch (error) {
      tell(ctx, `Interlock has the decision, but docs/decisions was not written: ${messageOf(error)}`);
      return undefined;
    }
  }

  settleAll(ctx: ExtensionContext): void {
    for (const markdown of this.#owed) this.settle(ctx, markdown);
  }
}

function repositoryRoot(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryRoot(dirname(folder));
}

/** Adds an entry to the file for the month in its heading, unless it is there already. */
function append(root: string, entry: string): string {
  const month = /^### (\d{4}-\d{2})-/.exec(entry)?.[1];
  if (!month) throw new Error("the entry has no date");
  const path = join(root, "docs", "decisions", `${month}.md`);
  mkdirSync(dirname(path), { recursive: true });
  const saved = existsSync(path) ? readFileSync(path, "utf8") : "";
  const text = saved.replaceAll("\r\n", "\n");
  if (!`${text}\n`.includes(`${entry}\n`)) {
    const gap = text.endsWith("\n\n") ? "" : text.endsWith("\n") ? "\n" : "\n\n";
    const added = `${text.trim() ? gap : `# Decisions — ${month}\n\n`}${entry}\n`;
    appendFileSync(path, text === saved ? added : added.replaceAll("\n", "\r\n"));
  }
  return path;
}

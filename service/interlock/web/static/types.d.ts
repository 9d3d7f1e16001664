// What interlock/present/ and interlock/web/inbox/ send. Times are seconds since the epoch.
// Text has been made safe to look at. An id is raw, and is for calls and links.

export interface Piece {
  text: string;
  style: "" | "marked" | "added" | "removed" | "note";
}

export interface Origin {
  agent: string;
  project: string;
  projectName: string;
  branch: string;
  requester: string;
  session: string;
  sessionId: string;
}

export interface Detail {
  label: string;
  text: string;
}

export interface GateNote {
  name: string;
  default: string;
  layers: string[];
  reasons: string[];
  alternatives: string[];
  scriptLines: Detail[];
}

export interface Evidence {
  heading: string;
  items: string[];
  isFailure: boolean;
}

export interface Choice {
  id: string;
  label: string;
  kind: "primary" | "secondary" | "cancel";
}

export interface Offer {
  scope: string;
  label: string;
  covers: string;
}

export interface Subject {
  kind: "approval" | "ack";
  title: string;
  headline: Piece[];
  choices: Choice[];
  question: string;
  command: Piece[];
  tool: string;
  arguments: Detail[];
  diff: Piece[];
  gates: GateNote[];
  evidence: Evidence[];
  folder: string;
  offers: Offer[];
}

export interface Prompt {
  id: string;
  origin: Origin;
  subject: Subject;
  reason: string;
  /** The page's own `ended` is for a prompt whose outcome it could not learn. */
  state: "pending" | "approved" | "declined" | "answered" | "timed_out" | "cancelled" | "ended";
  deadline: number;
  agentIsWaiting: boolean;
  approvals: string;
  whyNotApprove: string;
  outcome: string;
  choice: string;
  reviewer: string;
}

export interface Beat {
  now: number;
  viewer: string;
  mayAnswer: boolean;
  watchNotice: string;
}

export interface FeedMessage {
  prompt?: Prompt;
  beat?: Beat;
}

export interface Decision {
  id: string;
  recordedAt: number;
  kind: string;
  label: string;
  fate: string;
  origin: Origin;
  headline: Piece[];
  call: Piece[];
  isCode: boolean;
  gates: string[];
  details: Detail[];
}

export interface DayCount {
  day: string;
  gate: string;
  count: number;
}

/** An approval or a departure that can still be used. */
export interface Grant {
  id: string;
  kind: "approval" | "departure";
  title: string;
  call: Piece[];
  covers: string;
  details: Detail[];
  origin: Origin;
  expiresAt: number | null;
}

export interface Session {
  id: string;
  origin: Origin;
  lastActiveAt: number;
  lastPushAt: number | null;
  details: Detail[];
  grants: Grant[];
}

export interface Snapshot {
  id: string;
  takenAt: number;
  origin: Origin;
  headline: Piece[];
}

export interface UndoPlan {
  call: Piece[];
  changes: Evidence[];
  whyNot: string;
}

export interface Listing<Item> {
  items: Item[];
  next: string;
}

/** What each GET returns. */
export interface Reads {
  "ways-in": { signOn: boolean };
  prompt: Prompt;
  history: Listing<Decision>;
  counts: { counts: DayCount[] };
  filters: { gates: string[]; kinds: Record<string, string> };
  sessions: Listing<Session>;
  session: Session;
  standing: Listing<Grant>;
  snapshots: Listing<Snapshot>;
  "undo-plan": UndoPlan;
}

/** What each POST returns. */
export interface Writes {
  "sign-in": { key: string };
  "sign-on": { url: string; secret: string };
  "sign-out": null;
  answer: Prompt;
  "close-departure": null;
  "revoke-approval": null;
  undo: { message: string };
}

export type Child = Node | string | false | null | undefined;

export interface Page {
  content: Child[];
  /** Brings the page up to date with the feed and the clock. It is called often. */
  tick?: () => void;
  /** Asks the server for what has changed. It is called every few seconds. */
  reload?: () => Promise<void>;
}

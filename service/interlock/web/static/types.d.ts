// What interlock/web/inbox/views.py sends. Times are seconds since the epoch.

/** `id` is for calls and links; `label` is for display. */
export interface SessionName {
  id: string;
  label: string;
}

interface PromptBase {
  id: string;
  session: SessionName;
  /** The page's own `ended` is for a prompt whose outcome it could not learn. */
  state: "pending" | "approved" | "declined" | "answered" | "timed_out" | "cancelled" | "ended";
  deadline: number;
  expiresAt: number | null;
  choice: string;
  reviewer: string;
}

export interface Approval extends PromptBase {
  kind: "approval";
  command: { text: string; marked: boolean }[];
  gates: { name: string; default: string; reasons: string[]; alternatives: string[] }[];
  evidence: string[];
  why: string;
  cwd: string;
}

export interface Option {
  id: string;
  label: string;
  kind: "primary" | "secondary" | "cancel";
}

export interface Ack extends PromptBase {
  kind: "ack";
  question: string;
  options: Option[];
}

export type Prompt = Approval | Ack;

export interface FeedMessage {
  prompt?: Prompt;
  beat?: { now: number; reviewer: string };
}

export interface Decision {
  subjectId: string;
  recordedAt: number;
  kind: "departure" | "approval" | "decline" | "denial" | "revocation" | "closure" | "timeout";
  session: SessionName;
  gate: string;
  tier: string;
  default: string;
  chosen: string;
  why: string;
  costIfWrong: string;
  scope: string;
  revisitWhen: string;
  actor: string;
  comment: string;
}

export interface Stop {
  day: string;
  gate: string;
  count: number;
}

export interface Session extends SessionName {
  openedAt: number;
  phase: string;
  sizing: string | null;
  slice: string;
  jev: string;
  lastPushAt: number | null;
  departures: Decision[];
  approvals: Approval[];
}

/** What each GET returns. */
export interface Reads {
  prompt: Prompt;
  history: { entries: Decision[]; next: string };
  stops: { stops: Stop[]; gates: string[] };
  sessions: { sessions: Session[]; next: string };
}

/** What each POST returns. */
export interface Writes {
  "sign-in": { key: string };
  "sign-out": null;
  answer: Prompt;
  "close-departure": null;
  "revoke-approval": null;
}

export type Child = Node | string | false | null | undefined;

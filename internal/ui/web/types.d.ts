// The parts of the routes' JSON that the page reads, and the shape of a view.

export interface Session {
  ref: string;
  agent: string;
  host: string;
  checkout: string;
  cwd: string;
  branch: string;
  title: string;
  goal: string;
  state: string;
  waiting?: boolean;
  waits_for?: string[];
  started: string;
  updated: string;
  rounds: number;
  usage_limit?: { time?: string; resets?: string; resume_in?: string };
  todos?: { text: string; done: boolean }[];
  context_used?: number;
  context_window?: number;
}
export interface Range {
  start: number;
  count: number;
}
export interface Side {
  sessions: string[];
  checkout: string;
  host: string;
  owner?: string;
  branch: string;
  path: string;
  lines: Range[];
  left_behind?: boolean;
  uncommitted?: boolean;
}
export interface Conflict {
  id: string;
  kind: string;
  path: string;
  symbols: string[];
  sessions: string[];
  sides: Side[];
  cause?: string;
  note?: string;
  muted?: boolean;
  lost?: string[];
  failure?: string;
  additive?: boolean;
  renamed?: { old: string; new: string }[];
}
export interface Line {
  number: number;
  text: string;
  changed?: boolean;
  removed?: boolean;
}
export interface SideLines {
  lines: Line[];
  cut?: boolean;
  missing?: string;
  op?: string;
  from?: string;
  binary?: boolean;
}
export interface Task {
  id: string;
  name: string;
  created: string;
  done: boolean;
  sessions: string[];
  goal: string;
  queued: boolean;
  number?: number;
  after: string[];
  waits_on?: string[];
  ready: boolean;
  holder?: string;
  provisional?: boolean;
}
export interface Note {
  id: string;
  kind: string;
  text: string;
  by: string;
  created: string;
  task?: string;
  done?: boolean;
}
export interface Mail {
  id: string;
  from: string;
  to: string;
  owner: string;
  text: string;
  sent: string;
  state: string;
  reply_to?: string;
}
export interface Edit {
  path: string;
  from?: string;
  op: string;
  symbols: string[];
  added: number;
  removed: number;
}
export interface Change extends Edit {
  sessions: string[];
  host: string;
  branch: string;
  committed: boolean;
  by_session?: Record<string, { added: number; removed: number }>;
}
export interface Command {
  line: string;
  running?: boolean;
  background?: boolean;
  passed?: boolean;
  failed?: boolean;
  aborted?: boolean;
  hidden?: boolean;
}
export interface Round {
  question?: string;
  refused?: string;
  taken_back?: boolean;
  stop?: { kind: string };
  number: number;
  time?: string;
  prompt: string;
  reply: string;
  images: { path?: string }[];
  edits: Edit[];
  commands?: Command[];
}
export interface Brief {
  text: string;
  tokens: number;
  budget: number;
  omitted: { section: string }[];
}
export interface BusEvent {
  kind: string;
  time: string;
  session: string;
  path?: string;
  op?: string;
  symbols?: string[];
  state?: string;
  conflict?: string;
  to?: string;
  text?: string;
  from?: string;
  branch?: string;
  target?: string;
  files?: number;
  task?: string;
  action?: string;
}
export interface Mark {
  column: number;
  count: number;
  from: string;
  event: BusEvent;
}
export interface Timeline {
  reading?: boolean;
  from: string;
  to: string;
  columns: number;
  total: number;
  events: number;
  lanes: { ref: string; marks: Mark[] }[];
  latest: BusEvent[];
}
export interface Overview {
  project: string;
  sessions: Session[];
  total: number;
  conflicts: Conflict[];
  tasks: Task[];
  problems: { agent: string; path: string; reason: string }[];
  notices: string[];
}
export interface KnownProject {
  id: string;
  name: string;
  dir: string;
}
export interface Need {
  kind: "permission" | "question" | "message" | "held" | "limit" | "broken";
  project: string;
  since?: string;
  session?: Session;
  request?: { since?: string; tool?: string; command?: string; paths?: string[]; question?: string; input?: string };
  message?: Mail;
  conflict?: Conflict;
}
export interface Desk {
  person: string;
  needs: Need[];
  projects: KnownProject[];
  current: string;
  stale_since?: string;
}
export interface Work {
  session: string;
  branch: string;
  owner: string;
  host: string;
  remote?: boolean;
  commit?: string;
  head?: string;
  left_out?: { path: string; reason: string }[];
  dated?: string;
}
export interface Blocked {
  session: string;
  with: string[];
  paths: string[];
  reason: "merge" | "broken" | "fails" | "unseen" | "unjudged";
  easy?: boolean;
  union?: string[];
  detail?: string;
}
export interface Check {
  command: string;
  passed: boolean;
  output: string;
  flaky?: boolean;
  target_fails?: boolean;
  not_run?: string;
  unproven?: string;
  together?: string[];
  unchecked?: string[];
  caveats?: string[];
}
export interface Trial {
  target: string;
  order: string[];
  blocked: Blocked[];
  check: Check | null;
  work: Work[];
}
export interface Landing {
  trial: Trial | null;
  verdict?: string;
  time?: string;
  current: boolean;
  running: boolean;
  check: string;
  auto: boolean;
}

/** Answers maps each GET route below /api/ to its result. */
export interface Answers {
  overview: Overview;
  attention: Desk;
  landing: Landing;
  moment: { events: (BusEvent & { round?: number })[]; total: number };
  timeline: Timeline;
  brief: Brief;
  changes: { changes: Change[] };
  lines: { sides: SideLines[]; ended?: false } | { ended: true };
  inbox: { messages: Mail[] };
  tasks: { tasks: Task[] };
  task: {
    task: Task;
    timeline: { time: string; by: string; what: string }[];
    notes: Note[];
    files: Edit[];
    missing: string[];
  };
  context: { notes: Note[]; task_names?: Record<string, string> };
  search: { hits: { ref: string; round: number; snippet: string; time: string }[]; total: number; incomplete: boolean };
  last: { session: Session; rounds: Round[] };
  image: { media_type: string; data: string };
}

export type Child = Node | string | number | false | null | undefined | Child[];
export type Params = Record<string, string>;

/** Scene is what every view is given. */
export interface Scene {
  params: Params;
  overview: Overview;
  desk: Desk;
  project: string;
  sessions: Map<string, Session>;
}

/** State is what the frame shows. */
export interface State {
  overview?: Overview;
  desk?: Desk;
  link: "connecting" | "live" | "lost";
}

/** A view returns its content. One that needs more than the overview fetches it first. */
export type View = (scene: Scene) => Child;
export type FetchingView = (scene: Scene) => Promise<Child>;

/**
 * A page has a title in the menu, or lies under one that has. What `fetch` gives is asked for beside the overview, and
 * passed to `draw`.
 */
export interface Page {
  draw: (scene: Scene, fetched: any) => Child | Promise<Child>;
  fetch?: (params: Params) => Promise<unknown>;
  title?: string;
  under?: string;
}

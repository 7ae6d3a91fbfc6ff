// What the page knows of a trace, and where it asks. serve/replies.cc writes these shapes. Times
// are nanoseconds since tracing began, and a function is an index into Overview.names.

export interface Range {
  from: number;
  to: number;
}

// What the lower panels sum up. Without a range it is the whole run, and without a thread all.
export interface Scope {
  range?: Range;
  thread?: number;
}

export interface Overview {
  file: string;
  run: string;  // It differs for each run of the program.
  isLog: boolean;
  isTimed: boolean;
  hasWaits: boolean;
  isCpuTime: boolean;
  isSlowCalls: boolean;
  keepsMeanwhile: boolean;
  kept: string;
  notices: string[];
  processes: {pid: number, command: string, ending: string, end: number}[];
  threads: {process: number, tid: number, name: string}[];
  watched: {function: string, name: number, threshold: number, calls: number}[];
  // Once the trace is indexed, the names tell apart functions that would read the same.
  hasLabels: boolean;
  names: string[];
  systemCalls: number[];  // the names that are system calls
  withValues: number[];   // the names whose calls may have values
}

// The names below this one stand for something other than a known function.
export const FIRST_FUNCTION = 6;
export const LOST_CALLS = 2;

export interface Status {
  isComplete: boolean;
  progress: number;
  summaryProgress: number;
  problems: string[];
  threads: number[];  // the fields of ThreadStatus, for each thread in turn
  // How many calls began in each cell of the run. `cell` is the length of one.
  activity: {from: number, cell: number, calls: number[]};
}

export interface ThreadStatus {
  rows: number;
  hasMarkers: boolean;
  hasGaps: boolean;
  hasWaits: boolean;
  start: number;
  end: number;
  calls: number;
  isComplete: boolean;
}

// Splits a flat list of numbers into items.
export function groups<T>(numbers: number[], size: number, make: (fields: number[]) => T): T[] {
  const items: T[] = [];
  for (let i = 0; i < numbers.length; i += size) items.push(make(numbers.slice(i, i + size)));
  return items;
}

export function threadStatuses(status: Status): ThreadStatus[] {
  return groups(status.threads, 8, ([rows, markers, gaps, waits, start, end, calls, complete]) => {
    const flags = {hasMarkers: markers > 0, hasGaps: gaps > 0, hasWaits: waits > 0};
    return {rows, ...flags, start, end, calls, isComplete: complete > 0};
  });
}

export const MARKER_ROW = 0;
export const GAP_ROW = 1;
export const FIRST_WAIT_ROW = 2;
export const FIRST_CALL_ROW = 6;

// Each kind of wait has a row, in this order. The timeline draws them all in one strip.
export const WAITS = [
  {label: 'Not measured', ink: 'soft'},
  {label: 'Blocked', ink: 'blocked'},
  {label: 'Preempted', ink: 'preempted'},
  {label: 'In the tracer', ink: 'tracer'},
] as const;
export const TRACER_ROW = FIRST_CALL_ROW - 1;

// These are the flags of a call, as in index/thread_index.h.
export const UNFINISHED = 1;
export const UNWOUND = 2;
export const END_UNSEEN = 4;
export const CONTINUED = 8;
export const UNTIMED = 16;

export interface Lane {
  thread: number;
  firstRow: number;
  rowCount: number;
}

export interface PictureRequest extends Range {
  lanes: Lane[];
  grain: number;
  exact: boolean;
}

// One call if `calls` is 1, and else the sum of several. In the rows of markers and gaps, `name` is
// an index into Picture.labels. A gap's `flags` are the name of its cause.
export interface Span {
  start: number;
  end: number;
  busy: number;  // the sum of their durations
  calls: number;
  name: number;
  flags: number;
}

export interface Picture {
  lanes: Span[][][];  // by lane and row
  labels: string[];
  isCoarse: boolean;
}

export interface CallId {
  thread: number;
  depth: number;
  start: number;
}

export interface Call extends CallId {
  end: number;
  duration: number;  // It lacks the tracer's pauses, and with --time=cpu all waits.
  self?: number;
  name: number;
  flags: number;
  values?: string;  // what follows its name: (path="users.db") = 0
}

export interface CallDetail {
  stack: Call[];  // the call, and then its callers
  markers: {time: number, text: string}[];
  hasMoreMarkers: boolean;
  values?: [name: string, text: string][];
  // These include the callees'. `waits` has a time for each of WAITS.
  waits?: number[];
  faults?: number;
}

export interface CallQuery extends Scope {
  name?: number;  // without it, the outermost calls are meant
  atLeast: number;
  below?: number;
  limit: number;
}

export interface Place {
  time: number;
  thread: number;
  row: number;
}

export interface FunctionFigures {
  name: number;
  calls: number;
  total: number;
  self: number;
  p50: number;
  p99: number;
  max: number;
  isDoubtful: boolean;  // much of its time lies just before ends that were not seen
  bins: number[];       // at least, below and calls, for each bin that is not empty
}

export interface Summary {
  functions: FunctionFigures[];
  edges: number[];    // caller, callee, calls and time, for each pair
  chains: number[];   // name, parent, calls and self time, for each chain; the root comes first
  isPruned: boolean;  // The lightest chains are merged, so they cannot be turned upside down.
  overflowed: boolean;
  omittedFunctions: number;
}

export interface SourceExcerpt {
  path: string;
  line: number;
  firstLine: number;
  lines: string[];
  isNewer: boolean;  // than the program
}

// The server, or the data inside a saved page.
export interface Source {
  // A saved page may only sum up the calls that are shorter than this. With 0, all are there.
  readonly grain: number;
  // It may also lack the values of the calls that are shorter than this.
  readonly valuesFrom: number;
  readonly isSavedPage: boolean;

  // The promise resolves once the file has grown or been replaced, which may be never.
  awaitChange(): Promise<void>;
  // After this, a reload of the page shows the file as it is now, which has this overview.
  reopen(): Promise<Overview>;

  overview(): Promise<Overview>;
  status(): Promise<Status>;
  // A later request with the same `purpose` may make this one fail as Superseded.
  spans(request: PictureRequest, purpose: string): Promise<Picture>;
  // This describes the deepest call at that time that is no deeper than `depth`.
  call(thread: number, time: number, depth?: number): Promise<CallDetail>;
  calls(query: CallQuery, purpose?: string): Promise<Call[]>;
  // This finds the first match at `start` or after it; going backwards, the last one before it.
  search(text: string, start: Place, backwards: boolean, scope: Scope): Promise<Place|null>;
  summary(scope: Scope): Promise<Summary>;
  // For a summary that is pruned, these are the chains of the flame graph upside down.
  reversedChains(scope: Scope): Promise<number[]>;
  excerpt(name: number): Promise<SourceExcerpt|null>;
}

// A request was called off because a later one took its place.
export class Superseded extends Error {}

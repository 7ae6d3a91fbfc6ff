// What the other threads did during a call, the likeliest cause of its delay first. The order is
// that of `ftrace tree --slow` (tool/reader/analysis/meanwhile.cc). A saved page has no tool to
// ask.

import {App} from './app';
import * as model from './model';

const BLOCKED_ROW = model.FIRST_WAIT_ROW + 1;
const PREEMPTED_ROW = model.FIRST_WAIT_ROW + 2;
// A wait explains a call if it takes more than this share of it.
const TELLING_SHARE = 0.1;
// How early and how late a release may be, as shares of the wait. Lateness counts for more.
const EARLY_SHARE = 0.25;
const LATE_SHARE = 0.1;
const LATE_WEIGHT = 4;
const MAX_LEVELS = 250;
const MAX_ROWS_IN_A_REQUEST = 1024;

// The call's longest wait, or if none explains it, its whole time.
export interface Stretch extends model.Range {
  wait?: 'blocked'|'preempted';
}

export interface Bystander {
  // The call that ended as the wait did, or else the innermost that took half of the stretch. If
  // there is neither, it stands for the thread's short calls.
  call: model.Call;
  isRelease: boolean;
  isSum: boolean;
  names: number[];  // Of its calls that took half of the stretch.
  // These are shares of the stretch.
  running: number;
  blocked: number;
  preempted: number;
}

export interface Meanwhile {
  stretch: Stretch;
  others: Bystander[];
}

function overlap({start, end}: {start: number, end: number}, {from, to}: model.Range): number {
  return Math.max(Math.min(end, to) - Math.max(start, from), 0);
}

function missOf(end: number, {to}: model.Range): number {
  return end <= to ? to - end : LATE_WEIGHT * (end - to);
}

async function rowsOf(app: App, lanes: model.Lane[], {from, to}: model.Range, parts: number):
    Promise<model.Span[][][]> {
  const grain = Math.max(Math.floor((to - from) / parts), 1);
  return (await app.source.spans({lanes, from, to, grain, exact: true}, 'meanwhile')).lanes;
}

async function stretchOf(app: App, call: model.Call): Promise<Stretch> {
  let stretch: Stretch = {from: call.start, to: call.end};
  let longest = (call.end - call.start) * TELLING_SHARE;
  const lane = {thread: call.thread, firstRow: BLOCKED_ROW, rowCount: 2};
  const [rows] = await rowsOf(app, [lane], stretch, 1 / TELLING_SHARE);
  rows.forEach((spans, i) => {
    for (const {start, end, calls} of spans) {
      if (calls > 1 || start < call.start || end > call.end || end - start <= longest) continue;
      longest = end - start;
      stretch = {from: start, to: end, wait: i === 0 ? 'blocked' : 'preempted'};
    }
  });
  return stretch;
}

function bystanderOf(
    app: App, thread: number, rows: model.Span[][], stretch: Stretch): Bystander[] {
  const length = Math.max(stretch.to - stretch.from, 1);
  const shareOf = (row: number) => (rows[row] ?? []).reduce((sum, span) => {
    return sum + overlap(span, stretch) * span.busy / Math.max(span.end - span.start, 1) / length;
  }, 0);
  const spans = rows.slice(model.FIRST_CALL_ROW).flatMap((row, depth) => {
    return row.filter(({flags}) => !(flags & model.UNTIMED)).map((span) => ({...span, depth}));
  });
  const long = spans.filter((span) => span.calls === 1 && 2 * overlap(span, stretch) >= length);
  const distance = ({end}: model.Span) => missOf(end, stretch);
  const ended = long.filter((span) => {
    const hasEnded = !(span.flags & (model.UNFINISHED | model.END_UNSEEN));
    const lateness = (span.end - stretch.to) / length;
    const isClose = lateness >= -EARLY_SHARE && lateness <= LATE_SHARE;
    return stretch.wait === 'blocked' && hasEnded && isClose;
  });
  // A caller often ends just after the call that held the lock, so the inner one gets some grace.
  const nearest = Math.min(...ended.map(distance));
  const release = ended.reverse().find((span) => distance(span) <= 2 * nearest + length / 100);
  const span = release ?? long[long.length - 1] ?? spans[0];
  if (!span) return [];
  const {start, end, busy, name, flags, depth} = span;
  const waited = model.WAITS.reduce((sum, _, i) => sum + shareOf(model.FIRST_WAIT_ROW + i), 0);
  return [{
    call: {thread, depth, start, end, duration: busy, name, flags},
    isRelease: release !== undefined,
    isSum: span.calls > 1,
    names: long.map((each) => each.name),
    running: app.overview.hasWaits ? overlap(app.threads[thread], stretch) / length - waited : 0,
    blocked: shareOf(BLOCKED_ROW),
    preempted: shareOf(PREEMPTED_ROW),
  }];
}

export async function findMeanwhile(app: App, call: model.Call): Promise<Meanwhile> {
  const stretch = await stretchOf(app, call);
  const lanes = app.threads.flatMap(({start, end, rows}, thread) => {
    const isThere = thread !== call.thread && start <= stretch.to && end >= stretch.from;
    const rowCount = Math.min(rows, model.FIRST_CALL_ROW + MAX_LEVELS);
    return isThere ? [{thread, firstRow: 0, rowCount}] : [];
  });
  const others: Bystander[] = [];
  while (lanes.length > 0) {
    let room = MAX_ROWS_IN_A_REQUEST;
    const tooMany = lanes.findIndex(({rowCount}) => (room -= rowCount) < 0);
    const batch = lanes.splice(0, tooMany < 0 ? lanes.length : tooMany);
    const pictures = await rowsOf(app, batch, stretch, 2);
    batch.forEach(({thread}, i) => others.push(...bystanderOf(app, thread, pictures[i], stretch)));
  }

  // A thread that sat in the same function as this one was probably waiting too.
  const middle = Math.floor((stretch.from + stretch.to) / 2);
  const own = (await app.source.call(call.thread, middle)).stack[0]?.name;
  const processOf = (thread: number) => app.overview.threads[thread].process;
  const orderOf = (other: Bystander): [number, number, number] => {
    const {thread, name, end} = other.call;
    const foreign = Number(processOf(thread) !== processOf(call.thread));
    const wasPreempted = stretch.wait === 'preempted';
    const busy = other.running + (wasPreempted ? 0 : other.preempted);
    if (other.isRelease && name !== own) return [0, foreign, missOf(end, stretch)];
    if (wasPreempted ? busy > 0 : busy >= 0.5) {
      return [!wasPreempted && other.names.includes(call.name) ? 1 : 2, foreign, -busy];
    }
    return other.isRelease ? [3, foreign, missOf(end, stretch)] : [4, foreign, -busy];
  };
  others.sort((a, b) => {
    const [left, right] = [orderOf(a), orderOf(b)];
    return left[0] - right[0] || left[1] - right[1] || left[2] - right[2];
  });
  return {stretch, others};
}

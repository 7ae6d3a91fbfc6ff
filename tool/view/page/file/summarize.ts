// Sums up a range of a saved page's calls, by the rules of query/summaries.cc.

import * as model from '../model';

import {Rows} from './rows';

const MAX_EXACT_SAMPLES = 128;

// `open` is how many calls of it the walk is inside, so that recursion counts once in `total`.
class Tally {
  calls = 0;
  total = 0;
  open = 0;

  close(isCall: boolean, duration: number): void {
    if (isCall) this.calls++;
    if (--this.open === 0) this.total += duration;
  }
}

class FunctionTally extends Tally {
  self = 0;
  doubtful = 0;
  readonly durations: number[] = [];
  readonly callees = new Map<number, Tally>();
}

interface Chain {
  id: number;
  name: number;
  parent: number;
  calls: number;
  self: number;
  tally: FunctionTally;
  edge: Tally;
  children?: Map<number, Chain>;
}

function entry<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

// Returns the width of the bucket that keeps a value's top `bits` bits, as ftrace's histograms do.
function bucketWidth(value: number, bits: number): number {
  let width = 1;
  while (value >= width * 2 ** bits) width *= 2;
  return width;
}

function figuresOf(name: number, tally: FunctionTally): model.FunctionFigures {
  const sorted = Float64Array.from(tally.durations).sort();
  const max = sorted[sorted.length - 1] ?? 0;
  const percentile = (percent: number) => {
    const rank = Math.ceil(sorted.length * percent / 100);
    const value = sorted[rank - 1] ?? 0;
    if (sorted.length <= MAX_EXACT_SAMPLES || rank === sorted.length) return value;
    const width = bucketWidth(value, 7);
    return Math.min(value - value % width + Math.floor(width / 2), max);
  };
  const bins: number[] = [];
  for (const value of sorted) {
    if (bins.length === 0 || value >= bins[bins.length - 2]) {
      const width = bucketWidth(value, 3);
      bins.push(value - value % width, value - value % width + width, 0);
    }
    bins[bins.length - 1]++;
  }
  const {calls, total, self} = tally;
  const isDoubtful = tally.doubtful >= Math.max(1000, Math.floor(self / 20));
  return {
    name,
    calls,
    total,
    self,
    isDoubtful,
    p50: percentile(50),
    p99: percentile(99),
    max,
    bins
  };
}

class Summarizer {
  private readonly functions = new Map<number, FunctionTally>();
  private readonly chains: Chain[] = [
    {id: 0, name: 0, parent: 0, calls: 0, self: 0, tally: new FunctionTally(), edge: new Tally()}
  ];

  constructor(private readonly rows: Rows, private readonly range: model.Range) {}

  // The rows are walked side by side: a call's callees are the next spans of the row below that
  // begin before it ends.
  addThread(thread: number): void {
    const {rows, range} = this;
    const cursors =
        Array.from({length: rows.rowCount(thread) + model.FIRST_CALL_ROW + 1}, (_, row) => {
          return rows.touching(thread, row, range.from, range.to);
        });
    const stack = [{span: -1, end: Infinity, chain: this.chains[0], inner: 0, isTimed: false}];
    let lastEvent = 0;
    const takeGaps = (until: number) => {
      const top = stack[stack.length - 1];
      const gaps = cursors[model.GAP_ROW];
      for (; gaps[0] < gaps[1] && rows.end[gaps[0]] <= until; gaps[0]++) {
        if (!this.isWhole(gaps[0])) continue;
        const cause = rows.flags[gaps[0]];
        const duration = rows.durationIn(thread, gaps[0], range);
        top.inner += duration;
        lastEvent = rows.end[gaps[0]];
        if (top.isTimed) this.callee(top.chain, cause).self += duration;
      }
    };
    for (;;) {
      const top = stack[stack.length - 1];
      const below = cursors[model.FIRST_CALL_ROW + stack.length - 1];
      const span = below[0];
      if (span < below[1] && rows.end[span] <= top.end) {
        below[0]++;
        if (!this.isWhole(span)) continue;
        takeGaps(rows.start[span]);
        const chain = this.callee(top.chain, rows.name[span]);
        const isTimed = !(rows.flags[span] & model.UNTIMED);
        if (isTimed) chain.tally.open++;
        chain.edge.open++;
        lastEvent = rows.start[span];
        stack.push({span, end: rows.end[span], chain, inner: 0, isTimed});
      } else if (span < below[1] && rows.start[span] < top.end) {
        // Only a sum can reach past the end of the call in which it begins.
        below[0]++;
      } else if (stack.length > 1) {
        takeGaps(top.end);
        if (rows.flags[top.span] & model.UNWOUND && top.end <= range.to) {
          const from = Math.max(lastEvent, range.from);
          top.chain.tally.doubtful += top.end - from - rows.leftOutIn(thread, from, top.end);
        }
        lastEvent = top.end;
        stack.pop();
        const duration = rows.durationIn(thread, top.span, range);
        stack[stack.length - 1].inner += duration;
        this.count(top.span, top.chain, duration, Math.min(top.inner, duration));
      } else {
        return;
      }
    }
  }

  result(): model.Summary {
    const isSeen = ({calls, total}: Tally) => calls > 0 || total > 0;
    const functions = [...this.functions];
    return {
      functions:
          functions.filter(([, tally]) => isSeen(tally)).map(([name,
                                                               tally]) => figuresOf(name, tally)),
      edges: functions.flatMap(([caller, {callees}]) => [...callees].flatMap(([callee, edge]) => {
        return isSeen(edge) ? [caller, callee, edge.calls, edge.total] : [];
      })),
      chains: this.chains.flatMap(({name, parent, calls, self}) => [name, parent, calls, self]),
      isPruned: false,
      overflowed: false,
      omittedFunctions: 0,
    };
  }

  // A call as long as the grain is never part of a sum, and neither are its callers.
  private isWhole(span: number): boolean {
    const {rows} = this;
    return rows.calls[span] === 1 && rows.busy[span] >= rows.grain;
  }

  private callee(parent: Chain, name: number): Chain {
    return parent.children?.get(name) ?? entry(parent.children ??= new Map(), name, () => {
             const tally = entry(this.functions, name, () => new FunctionTally());
             const edge = entry(parent.tally.callees, name, () => new Tally());
             const chain =
                 {id: this.chains.length, name, parent: parent.id, calls: 0, self: 0, tally, edge};
             this.chains.push(chain);
             return chain;
           });
  }

  private count(span: number, chain: Chain, duration: number, inner: number): void {
    const {rows, range} = this;
    const isCall = !(rows.flags[span] & (model.CONTINUED | model.UNTIMED)) &&
        rows.start[span] >= range.from && rows.start[span] < range.to;
    chain.edge.close(isCall, duration);
    if (rows.flags[span] & model.UNTIMED) return;
    chain.tally.close(isCall, duration);
    chain.tally.self += duration - inner;
    chain.self += duration - inner;
    if (!isCall) return;
    chain.calls++;
    chain.tally.durations.push(duration);
  }
}

export function summarize(rows: Rows, {range, thread}: model.Scope): model.Summary {
  const summarizer = new Summarizer(rows, range ?? {from: 0, to: Infinity});
  for (const each of thread === undefined ? rows.bounds.keys() : [thread])
    summarizer.addThread(each);
  return summarizer.result();
}

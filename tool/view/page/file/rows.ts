// All the spans of a saved page, with an array for each field. A span is an index into these. The
// spans of one row lie together, in order of time.

import {Call, CallId, FIRST_CALL_ROW, FIRST_WAIT_ROW, Range, Span, TRACER_ROW} from '../model';

export interface Values {
  text: string;
  named: [name: string, text: string][];
}

export class Rows {
  readonly start: Float64Array;
  readonly end: Float64Array;
  readonly busy: Float64Array;
  readonly calls: Float64Array;
  readonly name: Uint32Array;
  readonly flags: Uint8Array;
  // For each thread, this has the first span of each row and then the end of its last row.
  readonly bounds: number[][] = [];
  readonly values = new Map<number, Values>();  // by span

  constructor(
      count: number, readonly grain: number, readonly labels: string[],
      readonly isCpuTime = false) {
    this.start = new Float64Array(count);
    this.end = new Float64Array(count);
    this.busy = new Float64Array(count);
    this.calls = new Float64Array(count);
    this.name = new Uint32Array(count);
    this.flags = new Uint8Array(count);
  }

  rowCount(thread: number): number {
    return this.bounds[thread].length - 1;
  }

  // Returns the first and the end of the row's spans that touch the time from `from` to `to`.
  touching(thread: number, row: number, from: number, to: number): [number, number] {
    if (row >= this.rowCount(thread)) return [0, 0];
    const firstWhere = (holds: (i: number) => boolean) => {
      let [low, high] = [this.bounds[thread][row], this.bounds[thread][row + 1]];
      while (low < high) {
        const middle = (low + high) >>> 1;
        [low, high] = holds(middle) ? [low, middle] : [middle + 1, high];
      }
      return low;
    };
    return [firstWhere((i) => this.end[i] >= from), firstWhere((i) => this.start[i] > to)];
  }

  // Adds up the row's time from `from` to `to`. A sum that lies on an edge counts in proportion.
  timeIn(thread: number, row: number, from: number, to: number): number {
    let time = 0;
    const [first, end] = this.touching(thread, row, from, to);
    for (let i = first; i < end; i++) {
      const inside = Math.min(this.end[i], to) - Math.max(this.start[i], from);
      time += Math.round(inside * (this.busy[i] / (this.end[i] - this.start[i])));
    }
    return time;
  }

  // The duration of the part of a call that lies in the range.
  durationIn(thread: number, i: number, range: Range): number {
    const [from, to] = [Math.max(this.start[i], range.from), Math.min(this.end[i], range.to)];
    if (from === this.start[i] && to === this.end[i]) return this.busy[i];
    return Math.max(to - from - this.leftOutIn(thread, from, to), 0);
  }

  leftOutIn(thread: number, from: number, to: number): number {
    let time = 0;
    for (let row = this.isCpuTime ? FIRST_WAIT_ROW : TRACER_ROW; row <= TRACER_ROW; row++) {
      time += this.timeIn(thread, row, from, to);
    }
    return time;
  }

  span(i: number): Span {
    const {start, end, busy, calls, name, flags} = this;
    return {
      start: start[i],
      end: end[i],
      busy: busy[i],
      calls: calls[i],
      name: name[i],
      flags: flags[i]
    };
  }

  call(thread: number, row: number, i: number): Call {
    const {start, end, busy, name, flags} = this.span(i);
    const values = this.values.get(i)?.text;
    return {thread, depth: row - FIRST_CALL_ROW, start, end, duration: busy, name, flags, values};
  }

  // Returns the span of the call that begins then, or -1 if it is only in a sum.
  spanOf({thread, depth, start}: CallId): number {
    const [first, end] = this.touching(thread, FIRST_CALL_ROW + depth, start, start);
    return first < end && this.start[end - 1] === start && this.calls[end - 1] === 1 ? end - 1 : -1;
  }
}

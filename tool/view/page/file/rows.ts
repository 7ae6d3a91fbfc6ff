// All the spans of a saved page, with an array for each field. A span is an index into these. The
// spans of one row lie together, in order of time.

import {Call, FIRST_CALL_ROW, Span} from '../model';

export class Rows {
  readonly start: Float64Array;
  readonly end: Float64Array;
  readonly busy: Float64Array;
  readonly calls: Float64Array;
  readonly name: Uint32Array;
  readonly flags: Uint8Array;
  // For each thread, this has the first span of each row and then the end of its last row.
  readonly bounds: number[][] = [];

  constructor(count: number, readonly grain: number, readonly labels: string[]) {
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
    const {start, end, name, flags} = this.span(i);
    return {thread, depth: row - FIRST_CALL_ROW, start, end, name, flags};
  }
}

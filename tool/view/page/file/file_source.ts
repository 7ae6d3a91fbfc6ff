// Answers the page's questions from the data inside a saved page, as the server would.

import {matcher} from '../match';
import * as model from '../model';

import {Rows} from './rows';
import {summarize} from './summarize';
import {hasData, unpackJson, unpackRows} from './unpack';

const MAX_CALLERS = 200;
const MAX_MARKERS = 20;

function compare(a: model.Place, b: model.Place): number {
  return a.time - b.time || a.thread - b.thread || a.row - b.row;
}

export class FileSource implements model.Source {
  readonly isSavedPage = true;
  readonly grain = this.rows.grain;
  private readonly wholeRun = unpackJson<model.Summary>('summary');
  private readonly places = unpackJson<Record<number, model.SourceExcerpt>>('sources');

  private constructor(
      private readonly about: model.Overview, private readonly rows: Rows,
      readonly valuesFrom: number) {}

  static async open(): Promise<FileSource> {
    const overview = await unpackJson<model.Overview>('overview');
    const valuesFrom = hasData('values-from') ? await unpackJson<number>('values-from') : 0;
    return new FileSource(overview, await unpackRows(overview), valuesFrom);
  }

  awaitChange(): Promise<void> {
    return new Promise(() => undefined);
  }

  async reopen(): Promise<model.Overview> {
    return this.about;
  }

  async overview(): Promise<model.Overview> {
    return this.about;
  }

  status(): Promise<model.Status> {
    return unpackJson('status');
  }

  async summary(scope: model.Scope): Promise<model.Summary> {
    return scope.range || scope.thread !== undefined ? summarize(this.rows, scope) : this.wholeRun;
  }

  // Only the whole run's summary is ever pruned.
  reversedChains(): Promise<number[]> {
    return unpackJson('reversed');
  }

  async excerpt(name: number): Promise<model.SourceExcerpt|null> {
    return (await this.places)[name] ?? null;
  }

  async spans(request: model.PictureRequest): Promise<model.Picture> {
    const lanes = request.lanes.map(({thread, firstRow, rowCount}) => {
      return Array.from({length: rowCount}, (_, i) => this.merged(thread, firstRow + i, request));
    });
    return {lanes, labels: this.rows.labels, isCoarse: false};
  }

  async call(thread: number, time: number, depth = Infinity): Promise<model.CallDetail> {
    const stack = this.stackAt(thread, time, depth).reverse().slice(0, MAX_CALLERS + 1);
    if (stack.length === 0) return {stack, markers: [], hasMoreMarkers: false};
    const {rows} = this;
    const [call] = stack;
    // Where some calls are only summed up, it is not known which caller each of them had.
    if (rows.grain === 0) call.self = this.selfTime(call);
    const markers = [];
    let hasMoreMarkers = false;
    const [first, end] = rows.touching(thread, model.MARKER_ROW, call.start, call.end);
    for (let i = first; i < end && markers.length <= MAX_MARKERS; i++) {
      hasMoreMarkers ||= rows.calls[i] > 1;
      if (rows.calls[i] > 1 || this.isInCallee(call, rows.start[i], rows.start[i])) continue;
      markers.push({time: rows.start[i], text: rows.labels[rows.name[i]]});
    }
    hasMoreMarkers ||= markers.length > MAX_MARKERS;
    const waits = this.about.hasWaits && !(call.flags & model.UNTIMED) ?
        model.WAITS.map(
            (_, i) => rows.timeIn(thread, model.FIRST_WAIT_ROW + i, call.start, call.end)) :
        undefined;
    const values = rows.values.get(rows.spanOf(call))?.named;
    return {stack, markers: markers.slice(0, MAX_MARKERS), hasMoreMarkers, waits, values};
  }

  async calls(query: model.CallQuery): Promise<model.Call[]> {
    const {name, range, atLeast, below = Infinity, limit} = query;
    const {rows} = this;
    const {from, to} = range ?? {from: 0, to: Infinity};
    const excluded = name === undefined ? model.UNTIMED : model.UNTIMED | model.CONTINUED;
    let found: model.Call[] = [];
    let tooShort = -1;
    const keepLongest = () => {
      found.sort((a, b) => b.duration - a.duration || a.start - b.start);
      found = found.slice(0, limit);
      if (found.length === limit) tooShort = found[limit - 1].duration;
    };
    this.forEachRow(model.FIRST_CALL_ROW, (thread, row) => {
      if (thread !== (query.thread ?? thread)) return;
      const [first, end] = rows.touching(thread, row, from, to);
      for (let i = first; i < end; i++) {
        const start = rows.start[i];
        if (start < from || start >= to || rows.calls[i] > 1 || rows.flags[i] & excluded) continue;
        const duration = rows.end[i] > to ? rows.durationIn(thread, i, {from, to}) : rows.busy[i];
        if (duration < atLeast || duration >= below || rows.busy[i] <= tooShort) continue;
        if (name === undefined ? !this.isOutermost(thread, row, i) : rows.name[i] !== name)
          continue;
        if (found.push(rows.call(thread, row, i)) > 4 * limit) keepLongest();
      }
    });
    keepLongest();
    return found;
  }

  async search(text: string, start: model.Place, backwards: boolean, scope: model.Scope):
      Promise<model.Place|null> {
    const {rows} = this;
    const matches = matcher(text);
    const nameMatches = this.about.names.map(matches);
    const callMatches = (i: number) => {
      const values = rows.values.get(i);
      const name = rows.name[i];
      return nameMatches[name] || (values && matches(this.about.names[name] + values.text));
    };
    const {from, to} = scope.range ?? {from: 0, to: Infinity};
    const step = backwards ? -1 : 1;
    let best: model.Place|null = null;
    this.forEachRow(model.MARKER_ROW, (thread, row) => {
      if (row !== model.MARKER_ROW && row < model.FIRST_CALL_ROW) return;
      if (thread !== (scope.thread ?? thread)) return;
      const [first, end] = backwards ?
          rows.touching(thread, row, best?.time ?? 0, start.time) :
          rows.touching(thread, row, start.time, best?.time ?? Infinity);
      for (let i = backwards ? end - 1 : first; i >= first && i < end; i += step) {
        if (rows.calls[i] > 1 || rows.start[i] < from || rows.start[i] >= to) continue;
        if (row === model.MARKER_ROW ? !matches(rows.labels[rows.name[i]]) : !callMatches(i))
          continue;
        const place = {time: rows.start[i], thread, row};
        if ((compare(place, start) < 0) !== backwards) continue;
        if (!best || step * compare(place, best) < 0) best = place;
        return;
      }
    });
    return best;
  }

  private forEachRow(firstRow: number, visit: (thread: number, row: number) => void): void {
    for (const thread of this.rows.bounds.keys()) {
      for (let row = firstRow; row < this.rows.rowCount(thread); row++) visit(thread, row);
    }
  }

  private merged(thread: number, row: number, {from, to, grain}: model.PictureRequest):
      model.Span[] {
    const {rows} = this;
    const spans: model.Span[] = [];
    let cellEnd = 0;
    let longest = 0;
    const [first, end] = rows.touching(thread, row, from, to);
    for (let i = first; i < end; i++) {
      const length = rows.end[i] - rows.start[i];
      if (length >= grain || rows.start[i] >= cellEnd) {
        spans.push(rows.span(i));
        cellEnd = length < grain ? rows.start[i] - rows.start[i] % grain + grain : 0;
        longest = length;
        continue;
      }
      const sum = spans[spans.length - 1];
      sum.end = rows.end[i];
      sum.busy += rows.busy[i];
      sum.calls += rows.calls[i];
      sum.flags = rows.flags[i];
      if (length > longest) [longest, sum.name] = [length, rows.name[i]];
    }
    return spans;
  }

  // The outermost call comes first. Where one call ends as the next begins, the next is meant.
  private stackAt(thread: number, time: number, depth: number): model.Call[] {
    const stack: model.Call[] = [];
    for (let row = model.FIRST_CALL_ROW; stack.length <= depth; row++) {
      const [first, end] = this.rows.touching(thread, row, time, time);
      if (first === end || this.rows.calls[end - 1] > 1) break;
      const call = this.rows.call(thread, row, end - 1);
      if (stack.length > 0 && call.start < stack[stack.length - 1].start) break;
      stack.push(call);
    }
    return stack;
  }

  private isOutermost(thread: number, row: number, span: number): boolean {
    const {rows} = this;
    if (row === model.FIRST_CALL_ROW) return true;
    const [, end] = rows.touching(thread, row - 1, rows.start[span], rows.start[span]);
    return (rows.flags[end - 1] & model.UNTIMED) !== 0;
  }

  private isInCallee({thread, depth}: model.Call, from: number, to: number): boolean {
    const [first, end] = this.rows.touching(thread, model.FIRST_CALL_ROW + depth + 1, to, from);
    return first < end;
  }

  private selfTime(call: model.Call): number {
    const {rows} = this;
    let self = call.duration;
    for (const row of [model.FIRST_CALL_ROW + call.depth + 1, model.GAP_ROW]) {
      const [first, end] = rows.touching(call.thread, row, call.start, call.end);
      for (let i = first; i < end; i++) {
        if (rows.start[i] < call.start || rows.end[i] > call.end) continue;
        if (row === model.GAP_ROW && this.isInCallee(call, rows.start[i], rows.end[i])) continue;
        self -= rows.busy[i];
      }
    }
    return self;
  }
}

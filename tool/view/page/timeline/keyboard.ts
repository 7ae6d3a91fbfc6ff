// What the keys do on the timeline. They are Perfetto's where it has one for the job.

import {App} from '../app';
import {isShortcut, onKey} from '../keys';
import {Call, FIRST_CALL_ROW, Range} from '../model';

import {panned, zoomed} from './motion';
import type {Timeline} from './timeline';

// A press moves by one step. A key that is still down after the delay goes on moving.
const HOLD_DELAY_MS = 180;
const STEP_MS = 130;
const ZOOM_STEP = 1.6;
const PAN_STEP = 0.15;

// These are places on the keyboard, so they form the same cross in every layout.
const MOVES: Record<string, {zoom?: number, pan?: number}> = {
  KeyW: {zoom: -1},
  KeyS: {zoom: 1},
  KeyA: {pan: -1},
  KeyD: {pan: 1},
};

function moved(timeline: Timeline, code: string, steps: number): Range {
  const {app, pointerX, selected} = timeline;
  const {zoom = 0, pan = 0} = MOVES[code];
  const view = app.view();
  let anchor = (view.from + view.to) / 2;
  const middle = selected ? (selected.start + selected.end) / 2 : -1;
  if (middle > view.from && middle < view.to) anchor = middle;
  if (pointerX !== undefined) {
    anchor = view.from + pointerX / timeline.surface.width * (view.to - view.from);
  }
  return panned(zoomed(view, ZOOM_STEP ** (zoom * steps), anchor), PAN_STEP * pan * steps);
}

function addMoves(timeline: Timeline): void {
  const held = new Map<string, object>();
  window.addEventListener('keydown', (event) => {
    if (!(event.code in MOVES) || !isShortcut(event) || event.repeat) return;
    const {code} = event;
    timeline.app.adjust({view: timeline.app.bounded(moved(timeline, code, 1))});
    held.set(code, event);
    let last = performance.now() + HOLD_DELAY_MS;
    const goOn = (now: number) => {
      if (held.get(code) !== event) return;
      if (now > last) timeline.moveTo(moved(timeline, code, Math.min((now - last) / STEP_MS, 1)));
      last = Math.max(last, now);
      requestAnimationFrame(goOn);
    };
    requestAnimationFrame(goOn);
  });
  window.addEventListener('keyup', (event) => held.delete(event.code));
  window.addEventListener('blur', () => held.clear());
}

// Finds the start of the row's first or last call that begins in the range, both ends included. It
// looks at the range from afar, and then closer at any sum that may hold that call.
async function findStart(app: App, thread: number, depth: number, range: Range, last: boolean):
    Promise<number|undefined> {
  if (range.to < range.from) return undefined;
  const grain = Math.max(Math.ceil((range.to - range.from) / 256), 1);
  const lanes = [{thread, firstRow: FIRST_CALL_ROW + depth, rowCount: 1}];
  const picture = await app.source.spans({...range, lanes, grain, exact: true}, 'step');
  const spans = picture.lanes[0][0] ?? [];
  for (const span of last ? spans.reverse() : spans) {
    if (span.calls > 1 && grain > Math.max(app.source.grain, 1)) {
      const closer = {from: Math.max(span.start, range.from), to: Math.min(span.end, range.to)};
      const start = await findStart(app, thread, depth, closer, last);
      if (start !== undefined) return start;
    } else if (span.start >= range.from && (span.calls === 1 || app.source.grain === 0)) {
      return span.start;
    }
  }
  return undefined;
}

// With no call selected, any of these keys selects the first call in sight.
async function findNeighbour(timeline: Timeline, key: string): Promise<Call|undefined> {
  const {app, selected, layout, scroller} = timeline;
  const find = async (thread: number, depth: number, from: number, to: number, last = false) => {
    const start = await findStart(app, thread, depth, {from, to}, last);
    return start === undefined ? undefined : (await app.source.call(thread, start, depth)).stack[0];
  };
  if (!selected) {
    const [from, to] = [Math.ceil(app.view().from), Math.floor(app.view().to)];
    const top = scroller.scrollTop;
    for (const {thread} of layout.tracksBetween(top, top + scroller.clientHeight)) {
      const call =
          (await app.source.call(thread, from, 0)).stack[0] ?? await find(thread, 0, from, to);
      if (call) return call;
    }
    return undefined;
  }
  const {thread, depth, start, end} = selected;
  if (key === 'ArrowUp') return (await app.source.call(thread, start, depth)).stack[1];
  if (key === 'ArrowDown') return find(thread, depth + 1, start, Math.max(end - 1, start));
  if (['ArrowLeft', ',', '['].includes(key)) return find(thread, depth, 0, start - 1, true);
  return find(thread, depth, start + 1, app.extent.to);
}

export function addKeys(timeline: Timeline): void {
  const {app} = timeline;
  addMoves(timeline);
  const step = (event: KeyboardEvent) => {
    app.track(findNeighbour(timeline, event.key).then((call) => call && app.showCall(call, false)));
  };
  onKey([',', '.', '[', ']'], step);
  // Elsewhere on the page, the arrows belong to what has the focus.
  window.addEventListener('keydown', (event) => {
    const isOurs = event.target === document.body || event.target === timeline.scroller;
    if (!isOurs || !event.key.startsWith('Arrow') || !isShortcut(event)) return;
    event.preventDefault();
    step(event);
  });
  onKey(['f'], () => {
    const {selected} = timeline;
    const range = selected ? {from: selected.start, to: selected.end} : app.state.range;
    app.choose({view: range && app.around(range.from, range.to)});
  });
  onKey(['0'], () => app.choose({view: undefined}));
  onKey(['m'], () => {
    const {selected} = timeline;
    const {from, to} = selected ? {from: selected.start, to: selected.end} : app.view();
    const range = {from: Math.floor(from), to: Math.max(Math.ceil(to), Math.floor(from) + 1)};
    app.choose({range, durations: undefined});
  });
  onKey(['t'], () => {
    app.choose({thread: app.state.thread === undefined ? timeline.selected?.thread : undefined});
  });
  onKey(['p'], () => {
    const {selected} = timeline;
    if (!selected) return;
    app.reveal(selected.thread, FIRST_CALL_ROW + selected.depth);
    timeline.togglePin(selected.thread);
  });
  onKey(['c'], () => {
    const {call, closed, pinned} = app.state;
    const others = [...app.threads.keys()].filter((i) => i !== call?.thread && !pinned.includes(i));
    if (call) app.reveal(call.thread, FIRST_CALL_ROW + call.depth);
    app.choose({closed: closed.length >= others.length ? [] : others});
  });
  onKey(['Escape'], () => {
    const {call, marker} = app.state;
    app.choose(call || marker ? {call: undefined, marker: undefined} : {range: undefined});
  });
}

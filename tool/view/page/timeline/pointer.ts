// What the mouse and the trackpad do on the timeline.

import {byId, element} from '../dom';
import {counted, duration, flagTexts, moment} from '../format';
import {FIRST_CALL_ROW, FIRST_WAIT_ROW, MARKER_ROW, Range, Span, UNTIMED, WAITS} from '../model';

import {HEADING_HEIGHT, PIN_WIDTH, rowAt, Track} from './layout';
import {panned, zoomed} from './motion';
import {headingY} from './painter';
import {STRIP_HEIGHT} from './ruler';
import type {Timeline} from './timeline';

// A press that moves less than this is a click, and a span this near to it is hit.
const SLACK_PIXELS = 4;

type Hit = {
  kind: 'heading'|'pin'|'more',
  track: Track
}|{kind: 'span', track: Track, row: number, span: Span};

function hitAt(timeline: Timeline, x: number, y: number): Hit|undefined {
  const {surface, pictures, layout} = timeline;
  const scroll = timeline.scroller.scrollTop;
  const [track] = layout.tracksBetween(y + scroll, y + scroll);
  if (!track || y < headingY(track, scroll)) return undefined;
  if (y < headingY(track, scroll) + HEADING_HEIGHT) {
    const isOnPin = layout.tracks.length > 1 && x > surface.width - PIN_WIDTH;
    return {kind: isOnPin ? 'pin' : 'heading', track};
  }
  const row = rowAt(track, y + scroll);
  if (row >= FIRST_CALL_ROW + track.levels) {
    return track.hiddenLevels > 0 ? {kind: 'more', track} : undefined;
  }
  let nearest: Hit|undefined;
  let least = SLACK_PIXELS + 1;
  for (const each of row === FIRST_WAIT_ROW ? WAITS.map((_, i) => row + i) : [row]) {
    for (const span of pictures.row(track.thread, each)) {
      const distance = Math.max(surface.x(span.start) - x, x - surface.x(span.end));
      if (distance < least) [nearest, least] = [{kind: 'span', track, row: each, span}, distance];
    }
  }
  return nearest;
}

function describe(timeline: Timeline, row: number, span: Span): string[] {
  const isCall = row >= FIRST_CALL_ROW;
  if (!isCall && row >= FIRST_WAIT_ROW) {
    const times = span.calls > 1 ? `${counted(span.calls, 'time')}, ${duration(span.busy)} in all` :
                                   `${duration(span.busy)}, until ${moment(span.end)}`;
    return [WAITS[row - FIRST_WAIT_ROW].label, times];
  }
  const name = isCall ? timeline.app.name(span.name) : timeline.pictures.label(span);
  if (span.calls > 1) {
    const noun = isCall ? 'call' : row === MARKER_ROW ? 'marker' : 'gap';
    const busy = row === MARKER_ROW ? '' : `, ${duration(span.busy)} in all`;
    return [counted(span.calls, noun) + busy, `such as ${name}`, 'Click to zoom in.'];
  }
  const lasts =
      row === MARKER_ROW || (isCall && span.flags & UNTIMED) ? '' : `${duration(span.busy)}, `;
  return [name, `${lasts}at ${moment(span.start)}`, ...flagTexts(isCall ? span.flags : 0)];
}

function showTip(lines: string[], event: MouseEvent): void {
  const tip = byId('tip');
  tip.hidden = lines.length === 0;
  tip.replaceChildren(...lines.map((line) => element('div', {}, line)));
  const left = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8);
  tip.style.transform = `translate(${left}px, ${event.clientY + 16}px)`;
}

function click(timeline: Timeline, hit: Hit|undefined): void {
  const {app} = timeline;
  if (!hit) return app.choose({call: undefined, marker: undefined});
  const {thread} = hit.track;
  if (hit.kind === 'more') return timeline.openThread(thread);
  if (hit.kind === 'pin') return timeline.togglePin(thread);
  if (hit.kind !== 'span') {
    const others = app.state.closed.filter((other) => other !== thread);
    return app.adjust({closed: hit.track.isClosed ? others : [...others, thread]});
  }
  const {row, span} = hit;
  if (span.calls === 1 && row >= FIRST_CALL_ROW) {
    app.choose({call: {thread, depth: row - FIRST_CALL_ROW, start: span.start}, marker: undefined});
  } else if (span.calls === 1 && row === MARKER_ROW) {
    app.track(app.source.call(thread, span.start).then(({stack}) => {
      app.choose({call: stack[0], marker: {thread, time: span.start}});
    }));
  } else {
    app.choose({view: app.around(span.start, span.end)});
  }
}

// Dragging selects a range. With Shift or the middle button it pans, and on the strip that stands
// for the whole run it moves the view there.
function beginDrag(timeline: Timeline, canvas: HTMLCanvasElement, press: PointerEvent): void {
  const {app, surface} = timeline;
  const view = surface.view;
  const left = canvas.getBoundingClientRect().left;
  const timeOf = ({clientX}: MouseEvent) =>
      Math.round(surface.timeAt(Math.min(Math.max(clientX - left, 0), surface.width)));
  const anchor = timeOf(press);
  const isOnStrip = canvas === timeline.ruler.canvas && press.offsetY < STRIP_HEIGHT;
  const isPan = press.shiftKey || press.button === 1 || press.pointerType === 'touch';
  let hasMoved = isOnStrip;

  const move = (event: PointerEvent) => {
    hasMoved ||= Math.abs(event.clientX - press.clientX) >= SLACK_PIXELS;
    if (!hasMoved) return;
    if (isOnStrip) {
      const {from, to} = app.extent;
      const middle = from + (event.clientX - left) / surface.width * (to - from);
      const half = (view.to - view.from) / 2;
      timeline.moveTo({from: middle - half, to: middle + half});
    } else if (isPan) {
      timeline.moveTo(panned(view, (press.clientX - event.clientX) / surface.width));
    } else {
      const time = timeOf(event);
      timeline.draggedRange = {from: Math.min(anchor, time), to: Math.max(anchor, time)};
      app.redraw();
    }
  };
  const finish = (event: PointerEvent) => {
    listening.abort();
    const range: Range|undefined = timeline.draggedRange;
    timeline.draggedRange = undefined;
    app.redraw();
    if (event.type === 'pointercancel') return;
    if (range && range.to > range.from) app.choose({range, durations: undefined});
    if (!hasMoved && press.button === 0 && canvas === surface.canvas) {
      click(timeline, hitAt(timeline, press.offsetX, press.offsetY));
    }
  };
  const listening = new AbortController();
  canvas.setPointerCapture(press.pointerId);
  canvas.addEventListener('pointermove', move, {signal: listening.signal});
  canvas.addEventListener('pointerup', finish, {signal: listening.signal});
  canvas.addEventListener('pointercancel', finish, {signal: listening.signal});
  move(press);
}

// A pinch on a trackpad arrives as the wheel with Ctrl.
function turnWheel(timeline: Timeline, event: WheelEvent): void {
  const {app, surface} = timeline;
  const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
  const [across, down] = [event.deltaX * pixels, event.deltaY * pixels];
  const view = app.view();
  if (event.shiftKey || Math.abs(across) > Math.abs(down)) {
    timeline.moveTo(panned(view, (across || down) / surface.width));
  } else if (event.ctrlKey || event.metaKey || event.target === timeline.ruler.canvas) {
    const factor = Math.exp(Math.min(Math.max(down, -40), 40) / 100);
    const anchor = view.from + event.offsetX / surface.width * (view.to - view.from);
    timeline.moveTo(zoomed(view, factor, anchor));
  } else {
    return;
  }
  event.preventDefault();
}

export function addPointer(timeline: Timeline): void {
  const {app, surface} = timeline;
  for (const canvas of [surface.canvas, timeline.ruler.canvas]) {
    canvas.addEventListener('pointerdown', (event) => {
      if (event.button <= 1) beginDrag(timeline, canvas, event);
    });
    canvas.addEventListener('wheel', (event) => turnWheel(timeline, event), {passive: false});
    canvas.addEventListener('pointermove', (event) => timeline.pointerX = event.offsetX);
    canvas.addEventListener('pointerleave', () => timeline.pointerX = undefined);
  }
  surface.canvas.addEventListener('pointermove', (event) => {
    const hit = event.buttons === 0 ? hitAt(timeline, event.offsetX, event.offsetY) : undefined;
    surface.canvas.style.cursor = hit ? 'pointer' : '';
    showTip(hit?.kind === 'span' ? describe(timeline, hit.row, hit.span) : [], event);
  });
  surface.canvas.addEventListener('dblclick', (event) => {
    const hit = hitAt(timeline, event.offsetX, event.offsetY);
    if (hit?.kind === 'span') app.choose({view: app.around(hit.span.start, hit.span.end)});
  });
  for (const type of ['pointerleave', 'pointerdown', 'wheel', 'keydown']) {
    window.addEventListener(type, () => byId('tip').hidden = true, {capture: true, passive: true});
  }
}

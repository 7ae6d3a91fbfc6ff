// Draws one frame of the timeline's threads.

import {App} from '../app';
import {counted, duration} from '../format';
import * as model from '../model';

import {HEADING_HEIGHT, Layout, ROW_HEIGHT, rowAt, rowTop, Track} from './layout';
import {Pictures} from './pictures';
import {ticksOf} from './ruler';
import {Inks, Surface} from './surface';
import {CallValues} from './values';

const BAR_HEIGHT = ROW_HEIGHT - 1;
const FADED = 0.25;
const LEAST_LABEL_PIXELS = 24;
const LEAST_VALUE_CHARACTERS = 8;
// Small calls with less than this between them get one label.
const CROWD_GAP_PIXELS = 4;

export interface Scene {
  app: App;
  surface: Surface;
  inks: Inks;
  layout: Layout;
  pictures: Pictures;
  values: CallValues;
  scroll: number;
  range?: model.Range;
  selected?: model.Call;
  // If set, the calls of other functions are faded.
  isSought?: (name: number) => boolean;
}

// While its rows are in sight, a thread's heading stays at the top.
export function headingY(track: Track, scroll: number): number {
  return Math.min(Math.max(track.headingTop, scroll), track.bottom - HEADING_HEIGHT) - scroll;
}

function fitted(text: string, characters: number): string {
  if (text.length <= characters) return text;
  return characters < 4 ? '' : `${text.slice(0, characters - 1)}…`;
}

// Returns the name that spans with most of the time have, if there is one.
function commonName(spans: model.Span[]): number|undefined {
  const times = new Map<number, number>();
  for (const {name, busy} of spans) times.set(name, (times.get(name) ?? 0) + busy);
  const whole = spans.reduce((sum, {busy}) => sum + busy, 0);
  return [...times].find(([, time]) => time > 0.6 * whole)?.[0];
}

class Painter {
  private readonly surface = this.scene.surface;
  private readonly inks = this.scene.inks;
  private characterWidth = 7;
  // What is drawn on top of the calls waits here until their boxes are drawn.
  private readonly overlays: (() => void)[] = [];

  constructor(private readonly scene: Scene) {}

  paint(): void {
    const {layout, scroll, range, selected, app} = this.scene;
    const {surface, inks} = this;
    for (const time of ticksOf(surface.view, surface.width).times) {
      surface.box(inks['faint-line'], Math.round(surface.x(time)), 0, 1, surface.height);
    }
    // The selected call's time is shaded in every thread, to show what the others did meanwhile.
    if (selected) this.shade(selected.start, selected.end, inks.soft, 0.1);
    const tracks = layout.tracksBetween(scroll, scroll + surface.height);
    for (const track of tracks) this.paintRows(track);
    for (const call of app.listed) this.outline(call, inks.accent, 1);
    if (selected) this.outline(selected, inks.text, 2);
    for (const track of tracks) this.paintHeading(track);
    if (!range) return;
    this.shade(range.from, range.to, inks.accent, 0.1);
    for (const time of [range.from, range.to]) this.shade(time, time, inks.accent, 1);
  }

  private shade(from: number, to: number, colour: string, alpha: number): void {
    const {surface} = this;
    const left = Math.round(surface.x(from));
    surface.box(colour, left, 0, Math.max(surface.x(to) - left, 1), surface.height, alpha);
  }

  private outline(call: model.Call, colour: string, thickness: number): void {
    const {surface} = this;
    const track = this.scene.layout.byThread[call.thread];
    if (call.depth >= track.levels) return;
    const y = rowTop(track, model.FIRST_CALL_ROW + call.depth) - this.scene.scroll;
    const left = Math.round(surface.x(call.start));
    const width = Math.max(Math.round(surface.x(call.end)) - left - 1, 1);
    surface.pen.strokeStyle = colour;
    surface.pen.lineWidth = thickness;
    const inset = thickness % 2 / 2;
    surface.pen.strokeRect(left + inset, y + inset, width - inset * 2, BAR_HEIGHT - inset * 2);
  }

  private paintHeading(track: Track): void {
    const {surface, inks} = this;
    const {app, scroll} = this.scene;
    const status = app.threads[track.thread];
    if (track.showsProcess) {
      const process = app.overview.processes[app.overview.threads[track.thread].process];
      const middle = track.top - scroll + HEADING_HEIGHT / 2;
      surface.box(inks.line, 0, track.top - scroll, surface.width, HEADING_HEIGHT, 0.6);
      surface.pen.font = `600 12px ${inks.font}`;
      const end = surface.text(inks.text, `Process ${process.pid}`, 8, middle);
      surface.pen.font = `12px ${inks.font}`;
      surface.text(
          inks.soft, `${fitted(process.command, 100)} · ${process.ending}`, end + 10, middle);
    }
    const y = headingY(track, scroll);
    const middle = y + HEADING_HEIGHT / 2;
    const ground = app.scope().thread === track.thread ? inks.tint : inks.raised;
    surface.box(ground, 0, y, surface.width, HEADING_HEIGHT - 2);
    surface.shape(
        inks.soft,
        track.isClosed ? [[10, middle - 5], [15, middle - 1], [10, middle + 3]] :
                         [[8, middle - 3], [16, middle - 3], [12, middle + 2]]);
    surface.pen.font = `600 12px ${inks.font}`;
    const end = surface.text(inks.text, app.threadName(track.thread), 23, middle - 0.5);
    surface.pen.font = `12px ${inks.font}`;
    const note = counted(status.calls, 'call') + (status.isComplete ? '' : ' so far');
    surface.text(inks.soft, note, end + 10, middle - 0.5);
    if (app.threads.length === 1) return;
    surface.pen.font = `11px ${inks.font}`;
    surface.pen.textAlign = 'right';
    const [ink, text] = track.isPinned ? [inks.accent, 'Unpin'] : [inks.soft, 'Pin'];
    surface.text(ink, text, surface.width - 10, middle - 0.5);
    surface.pen.textAlign = 'left';
  }

  private paintRows(track: Track): void {
    const {surface, inks} = this;
    const {app, pictures, scroll} = this.scene;
    surface.pen.font = `11px ${inks['code-font']}`;
    this.characterWidth = surface.pen.measureText('m').width;
    for (const row of track.noteRows) {
      const spans = pictures.row(track.thread, row);
      const y = rowTop(track, row) - scroll;
      if (row === model.MARKER_ROW) this.paintMarkers(spans, y, track.thread);
      if (row === model.GAP_ROW) this.paintGaps(spans, y);
      if (row === model.FIRST_WAIT_ROW) this.paintWaits(track.thread, y);
    }
    const end = model.FIRST_CALL_ROW + track.levels;
    const last = Math.min(rowAt(track, scroll + surface.height), end - 1);
    for (let row = Math.max(rowAt(track, scroll), model.FIRST_CALL_ROW); row <= last; row++) {
      const [spans, y] = [pictures.row(track.thread, row), rowTop(track, row) - scroll];
      this.paintCalls(spans, y, {thread: track.thread, depth: row - model.FIRST_CALL_ROW});
      this.overlays.push(() => this.paintCrowds(spans, y));
    }
    surface.drawQueuedBoxes();
    for (const overlay of this.overlays.splice(0)) overlay();
    surface.pen.font = `11px ${inks.font}`;
    if (track.hiddenLevels > 0) {
      const y = rowTop(track, end) - scroll + ROW_HEIGHT / 2;
      surface.text(inks.accent, `Show ${counted(track.hiddenLevels, 'deeper level')}`, 23, y);
    }
    const status = app.threads[track.thread];
    if (status.isComplete) return;
    const x = Math.max(surface.x(status.end), 0);
    const top = Math.max(track.headingTop + HEADING_HEIGHT - scroll, HEADING_HEIGHT);
    surface.box(inks['faint-line'], x, top, surface.width - x, track.bottom - scroll - top, 0.7);
    surface.text(inks.soft, 'Still being indexed', x + 10, top + ROW_HEIGHT / 2);
  }

  private paintCalls(spans: model.Span[], y: number, row: Omit<model.CallId, 'start'>): void {
    const {surface} = this;
    const {app, pictures, isSought} = this.scene;
    for (const span of spans) {
      if (span.end < surface.view.from || span.start > surface.view.to) continue;
      const left = Math.round(surface.x(span.start));
      const width = Math.max(Math.round(surface.x(span.end)) - left, 1);
      const alpha = isSought && !isSought(span.name) ? FADED :
          span.flags & model.UNTIMED                 ? 0.45 :
                                                       1;
      if (span.calls > 1) {
        // A sum is as strong as its calls are dense, and never so faint that it would be missed.
        const density = span.busy / Math.max(span.end - span.start, pictures.grain);
        const colour = app.colours.ofSmall(span.name);
        surface.queueBox(colour, left, y + 2, width, BAR_HEIGHT - 4, alpha * (0.5 + 0.3 * density));
      } else if (width <= 2) {
        surface.queueBox(app.colours.ofSmall(span.name), left, y, width, BAR_HEIGHT, alpha);
      } else {
        surface.queueBox(app.colours.of(span.name), left, y, width - 1, BAR_HEIGHT, alpha);
      }
      const hasLabel = span.calls === 1 && width > LEAST_LABEL_PIXELS;
      if (hasLabel)
        this.overlays.push(() => this.paintLabel(span, row, left, left + width, y, alpha));
      if (span.flags) this.overlays.push(() => this.paintCorners(span, left, left + width, y));
    }
  }

  // Labels each long stretch of small calls that one function dominates.
  private paintCrowds(spans: model.Span[], y: number): void {
    const {surface} = this;
    const isSmall = (span: model.Span) =>
        span.calls > 1 || surface.x(span.end) - surface.x(span.start) <= LEAST_LABEL_PIXELS;
    const shown =
        spans.filter(({start, end}) => end >= surface.view.from && start <= surface.view.to);
    for (let first = 0, end = 1; first < shown.length; first = end++) {
      if (!isSmall(shown[first])) continue;
      while (end < shown.length && isSmall(shown[end]) &&
             surface.x(shown[end].start) - surface.x(shown[end - 1].end) < CROWD_GAP_PIXELS) {
        end++;
      }
      const left = Math.max(surface.x(shown[first].start), 0) + 5;
      const room =
          (Math.min(surface.x(shown[end - 1].end), surface.width) - left - 4) / this.characterWidth;
      const crowd = shown.slice(first, end);
      const name = room > 40 ? commonName(crowd) : undefined;
      if (name === undefined) continue;
      const calls = counted(crowd.reduce((sum, span) => sum + span.calls, 0), 'call');
      const text = fitted(`${calls}, such as ${this.scene.app.name(name)}`, Math.floor(room));
      const colour = this.scene.app.colours.of(name);
      surface.box(
          colour, left - 2, y + 2, text.length * this.characterWidth + 4, BAR_HEIGHT - 4, 0.9);
      surface.pen.globalAlpha = 0.7;
      surface.text(this.inks['on-call'], text, left, y + ROW_HEIGHT / 2);
      surface.pen.globalAlpha = 1;
    }
  }

  private paintCorners({flags, calls}: model.Span, left: number, right: number, y: number): void {
    const {surface, inks} = this;
    if (flags & (model.UNFINISHED | model.END_UNSEEN | model.UNWOUND)) {
      const ink = flags & model.UNFINISHED ? inks.trouble : inks.soft;
      const size = flags & model.UNFINISHED ? 10 : Math.min(right - left, 7);
      surface.shape(ink, [[right - size, y], [right, y], [right, y + size]]);
    }
    if (flags & model.CONTINUED && calls === 1 && right - left > 7) {
      surface.shape(inks.soft, [[left, y], [left + 7, y], [left, y + 7]]);
    }
  }

  private paintLabel(
      span: model.Span, row: Omit<model.CallId, 'start'>, left: number, right: number, y: number,
      alpha: number): void {
    const {surface} = this;
    const x = Math.max(left, 0) + 5;
    const room = Math.floor((Math.min(right, surface.width) - x - 4) / this.characterWidth);
    let name = this.scene.app.name(span.name);
    if (room >= name.length + LEAST_VALUE_CHARACTERS) {
      name += this.scene.values.of(span.name, {...row, start: span.start});
    }
    name = fitted(name, room);
    const time = span.flags & model.UNTIMED ? '' : duration(span.busy);
    const note = span.flags & model.UNFINISHED ? `${time}, unfinished` : time;
    surface.pen.fillStyle = this.inks['on-call'];
    surface.pen.globalAlpha = Math.max(alpha, 0.5);
    surface.pen.fillText(name, x, y + ROW_HEIGHT / 2);
    surface.pen.globalAlpha *= 0.65;
    if (name.length + note.length + 1 <= room) {
      surface.pen.fillText(note, x + (name.length + 1) * this.characterWidth, y + ROW_HEIGHT / 2);
    }
    surface.pen.globalAlpha = 1;
  }

  private paintMarkers(spans: model.Span[], y: number, thread: number): void {
    const {surface, inks} = this;
    const chosen = this.scene.app.state.marker;
    const middle = y + ROW_HEIGHT / 2;
    const diamond = (ink: string, x: number, size: number) => surface.shape(
        ink, [[x - size, middle], [x, middle - size], [x + size, middle], [x, middle + size]]);
    spans.forEach((span, i) => {
      const x = surface.x(span.start);
      const next = i + 1 < spans.length ? surface.x(spans[i + 1].start) : surface.width + 16;
      if (span.calls > 1 || (next - x < 5 && x < surface.width)) {
        const width = Math.max(Math.round(surface.x(span.end)) - Math.round(x), 1);
        return surface.queueBox(inks.marker, Math.round(x), middle - 3, width, 6, 0.55);
      }
      diamond(inks.marker, x, 4.5);
      const room = Math.floor((next - x - 16) / this.characterWidth);
      if (x < -8 || room < 8) return;
      surface.text(inks.soft, fitted(this.scene.pictures.label(span), room), x + 8, middle);
    });
    if (chosen?.thread === thread) diamond(inks.text, surface.x(chosen.time), 6);
  }

  private paintWaits(thread: number, y: number): void {
    const {surface, inks} = this;
    const {pictures} = this.scene;
    model.WAITS.forEach(({label, ink}, i) => {
      for (const span of pictures.row(thread, model.FIRST_WAIT_ROW + i)) {
        const left = Math.round(surface.x(span.start));
        const width = Math.max(Math.round(surface.x(span.end)) - left, 1);
        // Brief waits are everywhere, so each is only as strong as its share of the time.
        const density = span.busy / Math.max(span.end - span.start, pictures.grain);
        surface.queueBox(inks[ink], left, y + BAR_HEIGHT - 4, width, 4, density);
        surface.queueBox(inks[ink], left, y + 1, width, BAR_HEIGHT - 5, 0.2 * density);
        const x = Math.max(left, 0) + 5;
        const text = `${label.toLowerCase()} ${duration(span.busy)}`;
        if (span.calls > 1 || x + text.length * this.characterWidth > left + width) continue;
        this.overlays.push(() => surface.text(inks.soft, text, x, y + 7));
      }
    });
  }

  private paintGaps(spans: model.Span[], y: number): void {
    const {surface, inks} = this;
    for (const span of spans) {
      const label = this.scene.pictures.label(span);
      const ink = span.flags === model.LOST_CALLS ? inks.trouble : inks.soft;
      const left = Math.round(surface.x(span.start));
      const width = Math.max(surface.x(span.end) - left, 3);
      surface.box(ink, left, y, width, BAR_HEIGHT, 0.25);
      surface.box(ink, left, y + BAR_HEIGHT - 3, width, 3);
      const text = fitted(label, Math.floor((width - 20) / this.characterWidth));
      if (span.calls === 1) surface.text(inks.text, text, Math.max(left, 0) + 5, y + 8);
    }
  }
}

export function paintThreads(scene: Scene): void {
  new Painter(scene).paint();
}

// The time axis, and above it a strip that stands for the whole run. The strip shows how many calls
// began at each time, and where the view is.

import {App} from '../app';
import {duration, moment} from '../format';
import {Range} from '../model';

import {Inks, Surface} from './surface';

export const STRIP_HEIGHT = 22;
export const RULER_HEIGHT = 46;
const TICK_PIXELS = 100;
// Past this many steps from zero, a tick's whole time would be too long to read.
const MAX_STEPS_IN_A_LABEL = 1e5;

export function ticksOf({from, to}: Range, width: number): {step: number, times: number[]} {
  const least = Math.max((to - from) * TICK_PIXELS / width, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.ceil(from / step);
  const length = Math.min(Math.floor(to / step) - first + 1, width);
  return {step, times: Array.from({length}, (_, i) => (first + i) * step)};
}

function drawStrip(app: App, surface: Surface, inks: Inks): void {
  const {extent} = app;
  const x = (time: number) => (time - extent.from) / (extent.to - extent.from) * surface.width;
  const mark = (colour: string, from: number, to: number, least: number, alpha: number) => {
    const width = Math.max(x(to) - x(from), least);
    surface.box(colour, Math.min(x(from), surface.width - width), 0, width, STRIP_HEIGHT, alpha);
  };
  surface.box(inks.raised, 0, 0, surface.width, STRIP_HEIGHT);
  const {activity} = app.status;
  const most = Math.max(...activity.calls);
  activity.calls.forEach((calls, i) => {
    const [left, right] =
        [i, i + 1].map((edge) => Math.round(x(activity.from + edge * activity.cell)));
    const height = calls === 0 ? 0 : 1 + (STRIP_HEIGHT - 4) * calls / most;
    surface.queueBox(inks.soft, left, STRIP_HEIGHT - height, right - left, height, 0.3);
  });
  surface.drawQueuedBoxes();
  if (app.state.range) mark(inks.accent, app.state.range.from, app.state.range.to, 2, 0.25);
  for (const call of app.listed) mark(inks.accent, call.start, call.end, 1.5, 0.8);
  const {from, to} = surface.view;
  if (x(to) - x(from) >= surface.width - 1) return;
  const width = Math.max(Math.round(x(to) - x(from)), 5);
  const left = Math.min(Math.round(x(from)), surface.width - width);
  surface.box(inks.text, left, 0, width, STRIP_HEIGHT, 0.08);
  surface.pen.strokeStyle = inks.text;
  surface.pen.strokeRect(left + 0.5, 0.5, width - 1, STRIP_HEIGHT - 1);
}

function drawTicks(surface: Surface, inks: Inks): void {
  const {view} = surface;
  const {step, times} = ticksOf(view, surface.width);
  const middle = (STRIP_HEIGHT + RULER_HEIGHT) / 2;
  const isRelative = view.to / step > MAX_STEPS_IN_A_LABEL;
  for (const time of times) {
    const x = Math.round(surface.x(time));
    const offset = time - times[0];
    const label = isRelative && offset > 0 ? `+${moment(offset, step, view.to - view.from)}` :
                                             moment(time, step, view.to);
    surface.box(inks.line, x, STRIP_HEIGHT + 4, 1, RULER_HEIGHT);
    const fits = x + 5 + surface.pen.measureText(label).width <= surface.width;
    if (fits) surface.text(inks.soft, label, x + 5, middle);
  }
}

function drawRange(surface: Surface, inks: Inks, range: Range): void {
  const left = Math.max(surface.x(range.from), 0);
  const right = Math.min(surface.x(range.to), surface.width);
  if (right < left) return;
  surface.box(inks.accent, left, RULER_HEIGHT - 3, Math.max(right - left, 1), 3);
  const label = duration(range.to - range.from);
  const width = surface.pen.measureText(label).width + 12;
  const x = Math.min(Math.max((left + right - width) / 2, 0), surface.width - width);
  surface.box(inks.accent, x, STRIP_HEIGHT + 4, width, RULER_HEIGHT);
  surface.text(inks.ground, label, x + 6, (STRIP_HEIGHT + RULER_HEIGHT) / 2 + 2);
}

export function drawRuler(app: App, surface: Surface, inks: Inks, range?: Range): void {
  surface.pen.font = `11px ${inks.font}`;
  drawStrip(app, surface, inks);
  drawTicks(surface, inks);
  surface.box(inks.line, 0, RULER_HEIGHT - 1, surface.width, 1);
  if (range) drawRange(surface, inks, range);
}

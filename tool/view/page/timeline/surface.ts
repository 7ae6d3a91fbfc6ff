// A canvas with a time axis, measured in CSS pixels, and the theme's colours for it.

import {Range} from '../model';

const INKS = [
  'ground', 'raised', 'line', 'faint-line', 'text', 'soft', 'on-call', 'accent', 'tint', 'trouble',
  'marker', 'blocked', 'preempted', 'tracer', 'font', 'code-font'
] as const;
export type Inks = Record<typeof INKS[number], string>;

export function readInks(): Inks {
  const style = getComputedStyle(document.documentElement);
  return Object.fromEntries(INKS.map((ink) => [ink, style.getPropertyValue(`--${ink}`).trim()])) as
      Inks;
}

export class Surface {
  readonly pen: CanvasRenderingContext2D;
  view: Range = {from: 0, to: 1};
  width = 1;
  height = 1;
  private readonly queued = new Map<string, number[]>();

  constructor(readonly canvas: HTMLCanvasElement) {
    const pen = canvas.getContext('2d');
    if (!pen) throw new Error('This browser cannot draw the timeline.');
    this.pen = pen;
  }

  begin(view: Range, width: number, height: number, ground: string): void {
    const {canvas, pen} = this;
    Object.assign(this, {view, width, height});
    const [wide, high] = [width, height].map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== wide || canvas.height !== high) {
      Object.assign(canvas, {width: wide, height: high});
      Object.assign(canvas.style, {width: `${width}px`, height: `${height}px`});
    }
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.textBaseline = 'middle';
    this.box(ground, 0, 0, width, height);
  }

  // A time outside the view gives a place just past the edge, since a canvas loses precision far
  // from it.
  x(time: number): number {
    const x = (time - this.view.from) / (this.view.to - this.view.from) * this.width;
    return Math.min(Math.max(x, -16), this.width + 16);
  }

  timeAt(x: number): number {
    return this.view.from + x / this.width * (this.view.to - this.view.from);
  }

  box(colour: string, x: number, y: number, width: number, height: number, alpha = 1): void {
    this.pen.globalAlpha = alpha;
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
    this.pen.globalAlpha = 1;
  }

  // Setting a colour takes far longer than drawing a small box, so these are drawn by colour.
  queueBox(colour: string, x: number, y: number, width: number, height: number, alpha: number):
      void {
    const boxes = this.queued.get(colour);
    if (!boxes) this.queued.set(colour, [x, y, width, height, alpha]);
    boxes?.push(x, y, width, height, alpha);
  }

  drawQueuedBoxes(): void {
    const {pen} = this;
    for (const [colour, boxes] of this.queued) {
      pen.fillStyle = colour;
      for (let i = 0; i < boxes.length; i += 5) {
        pen.globalAlpha = boxes[i + 4];
        pen.fillRect(boxes[i], boxes[i + 1], boxes[i + 2], boxes[i + 3]);
      }
    }
    pen.globalAlpha = 1;
    this.queued.clear();
  }

  shape(colour: string, points: [number, number][]): void {
    this.pen.fillStyle = colour;
    this.pen.beginPath();
    for (const [x, y] of points) this.pen.lineTo(x, y);
    this.pen.fill();
  }

  // Returns where the text ends.
  text(colour: string, text: string, x: number, middle: number): number {
    this.pen.fillStyle = colour;
    this.pen.fillText(text, x, middle);
    return x + this.pen.measureText(text).width;
  }
}

// The timeline: two canvases, of which the lower stays in place while an empty element of the
// threads' height scrolls behind it.

import {App} from '../app';
import {byId} from '../dom';
import {Loaded} from '../loaded';
import {matcher} from '../match';
import {Call, FIRST_CALL_ROW, Range} from '../model';

import {addKeys} from './keyboard';
import {HEADING_HEIGHT, Layout, ROW_HEIGHT, rowTop} from './layout';
import {Motion} from './motion';
import {paintThreads} from './painter';
import {Pictures} from './pictures';
import {addPointer} from './pointer';
import {drawRuler, RULER_HEIGHT} from './ruler';
import {readInks, Surface} from './surface';
import {CallValues} from './values';

// Rows this far above and below the screen are fetched too.
const MARGIN_PIXELS = 100;

export class Timeline {
  readonly scroller = byId('threads');
  readonly surface = new Surface(byId<HTMLCanvasElement>('calls'));
  readonly ruler = new Surface(byId<HTMLCanvasElement>('ruler'));
  readonly pictures = new Pictures(this.app);
  readonly values = new CallValues(this.app);
  layout = new Layout(this.app);
  selected?: Call;
  draggedRange?: Range;
  pointerX?: number;

  private readonly motion = new Motion();
  private readonly selection = new Loaded<Call|undefined>(this.app);
  private layoutInputs: unknown[] = [];
  private sought?: {search: string, names: string[], isSought?: (name: number) => boolean};
  // This is the scroll position that the state and the element last agreed on.
  private scroll = 0;

  constructor(readonly app: App) {
    new ResizeObserver(() => app.redraw()).observe(this.scroller);
    this.scroller.addEventListener('scroll', () => {
      if (this.scroller.scrollTop === this.scroll) return;
      this.scroll = this.scroller.scrollTop;
      app.adjust({scroll: this.scroll});
    });
  }

  // This is for input that the view must follow with no delay.
  moveTo(view: Range): void {
    this.motion.jump();
    this.app.adjust({view: this.app.bounded(view)});
  }

  openThread(thread: number): void {
    const {opened, closed} = this.app.state;
    this.app.adjust({
      opened: [...new Set([...opened, thread])],
      closed: closed.filter((other) => other !== thread),
    });
  }

  togglePin(thread: number): void {
    const {pinned} = this.app.state;
    const others = pinned.filter((other) => other !== thread);
    this.app.choose({pinned: pinned.includes(thread) ? others : [...others, thread]});
  }

  draw(): void {
    const {app, scroller, surface} = this;
    const {clientWidth: width, clientHeight: height} = scroller;
    if (width === 0 || height === 0) return;
    this.arrange();
    const scroll = scroller.scrollTop;
    if (!app.state.view && !app.status.isComplete) this.motion.jump();
    const view = this.motion.step(app.view());
    if (this.motion.isMoving()) app.redraw();

    const top = (Math.floor(scroll / MARGIN_PIXELS) - 1) * MARGIN_PIXELS;
    const lanes = this.layout.lanesBetween(top, top + height + 3 * MARGIN_PIXELS);
    this.pictures.want(view, width, lanes);
    this.selected = this.findSelected();

    const inks = readInks();
    const range = this.draggedRange ?? app.state.range;
    surface.begin(view, width, height, inks.ground);
    const {layout, pictures, values, selected} = this;
    const isSought = this.soughtNames();
    paintThreads({app, surface, inks, layout, pictures, values, scroll, range, selected, isSought});
    this.ruler.begin(view, width, RULER_HEIGHT, inks.ground);
    drawRuler(app, this.ruler, inks, range);
    byId('no-calls').hidden = !app.status.isComplete || app.threads.some(({rows}) => rows > 0);
  }

  private findSelected(): Call|undefined {
    const {call} = this.app.state;
    return call && this.selection.get([call, this.app.status.isComplete], async () => {
      return (await this.app.source.call(call.thread, call.start, call.depth)).stack[0];
    });
  }

  // A search fades the other functions only if it names some, since it may be for a marker.
  private soughtNames(): ((name: number) => boolean)|undefined {
    const {search} = this.app.state;
    const {names} = this.app.overview;
    if (this.sought?.search !== search || this.sought.names !== names) {
      const matches = search === '' ? [] : names.map(matcher(search));
      this.sought = {
        search,
        names,
        isSought: matches.includes(true) ? (name) => matches[name] : undefined
      };
    }
    return this.sought.isSought;
  }

  private arrange(): void {
    const {app, scroller} = this;
    const wanted = app.toReveal;
    app.toReveal = undefined;
    if (wanted && wanted.row >= FIRST_CALL_ROW + this.layout.byThread[wanted.thread].levels) {
      this.openThread(wanted.thread);
    }
    const inputs = [app.threads, app.state.opened, app.state.closed, app.state.pinned];
    if (inputs.some((input, i) => input !== this.layoutInputs[i])) {
      this.layoutInputs = inputs;
      this.layout = new Layout(app);
      byId('threads-height').style.height = `${this.layout.height}px`;
    }
    if (wanted) {
      const y = rowTop(this.layout.byThread[wanted.thread], wanted.row) - app.state.scroll;
      if (y < HEADING_HEIGHT || y + 2 * ROW_HEIGHT > scroller.clientHeight) {
        app.adjust({scroll: Math.max(app.state.scroll + y - scroller.clientHeight / 3, 0)});
      }
    }
    if (app.state.scroll !== this.scroll) {
      scroller.scrollTop = app.state.scroll;
      this.scroll = scroller.scrollTop;
    }
  }
}

export function addTimeline(app: App): void {
  const timeline = new Timeline(app);
  addPointer(timeline);
  addKeys(timeline);
  app.addPart(() => timeline.draw());
}

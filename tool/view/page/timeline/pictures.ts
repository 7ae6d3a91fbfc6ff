// Keeps the spans for what is on the screen. Until new ones come, the old ones are drawn stretched,
// so zooming and panning never wait for an answer.

import {App} from '../app';
import {Lane, Picture, PictureRequest, Range, Span, Superseded} from '../model';

// A cell is between this and twice this many pixels wide.
const CELL_PIXELS = 1.5;
// A request reaches up to this many cells past each edge, so a short pan needs no new one.
const MARGIN_CELLS = 128;

export class Pictures {
  grain = 1;
  private picture?: Picture;
  private lanes: Lane[] = [];
  private key = '';
  private isAsking = false;
  private hasFailed = false;

  constructor(private readonly app: App) {}

  label(span: Span): string {
    return this.picture?.labels[span.name] ?? '';
  }

  row(thread: number, row: number): Span[] {
    const lane = this.lanes.findIndex((candidate) => candidate.thread === thread);
    return this.picture?.lanes[lane]?.[row - this.lanes[lane].firstRow] ?? [];
  }

  // Only one request is under way at a time. The redraw after it asks for what is wanted by then.
  want(view: Range, width: number, lanes: Lane[]): void {
    // As a power of two, the grain keeps the cells in place while the view moves.
    const pixel = (view.to - view.from) / width;
    const grain = 2 ** Math.max(0, Math.ceil(Math.log2(CELL_PIXELS * pixel)));
    const step = grain * MARGIN_CELLS;
    const from = Math.floor(view.from / step) * step;
    const request = {lanes, grain, from, to: Math.ceil(view.to / step) * step, exact: false};
    const key = JSON.stringify([request, lanes.map(({thread}) => this.app.threads[thread])]);
    if (this.isAsking || key === this.key || (this.hasFailed && this.app.failure)) return;
    this.hasFailed = false;
    this.key = key;
    this.app.track(this.ask(request, key).catch((error) => {
      if (this.key === key) this.key = '';
      this.hasFailed = !(error instanceof Superseded);
      throw error;
    }));
  }

  private async ask(request: PictureRequest, key: string): Promise<void> {
    this.isAsking = !request.exact;
    const picture = await this.app.source.spans(request, 'timeline').finally(() => {
      if (!request.exact) this.isAsking = false;
    });
    if (key !== this.key) return;
    this.picture = picture;
    this.lanes = request.lanes;
    this.grain = request.grain;
    if (!picture.isCoarse || !this.app.status.isComplete) return;
    // A quick answer may leave some sums wide. If the view then rests, the details follow.
    const refine = async () => {
      await new Promise((resolve) => setTimeout(resolve, 100));
      if (key === this.key) await this.ask({...request, exact: true}, key);
    };
    this.app.track(refine());
  }
}

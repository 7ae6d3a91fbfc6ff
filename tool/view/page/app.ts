// What the parts of the page share: the trace, the state, and the loop that redraws them. A part
// draws itself from the state, and asks through a Loaded for whatever else it needs.

import {Colours} from './colours';
import {Loaded} from './loaded';
import * as model from './model';
import {fromFragment, State, toFragment} from './state';

const NARROWEST_VIEW_NS = 10;
const STATUS_PERIOD_MS = 200;
// Browsers limit how often the URL may change.
const URL_DELAY_MS = 150;

export class App {
  state: State;
  threads: model.ThreadStatus[] = [];
  extent: model.Range = {from: 0, to: 1};
  colours: Colours;
  failure = '';
  // The timeline scrolls this row into sight, and then clears it.
  toReveal?: {thread: number, row: number};
  // The calls that a panel lists, which the timeline points out.
  listed: model.Call[] = [];

  private readonly parts: (() => void)[] = [];
  private readonly summaries = new Loaded<model.Summary>(this);
  private readonly prefersDark = matchMedia('(prefers-color-scheme: dark)');
  private pending = 0;
  private isDrawDue = false;
  private isPolling = false;
  private awaitsSummary = false;
  private urlTimer?: number;

  constructor(
      readonly source: model.Source, public overview: model.Overview, public status: model.Status) {
    this.state = this.stateInUrl();
    this.colours = new Colours(overview, false);
    this.takeStatus(status);
    this.prefersDark.addEventListener('change', () => this.redraw());
    window.addEventListener('popstate', () => {
      clearTimeout(this.urlTimer);
      this.urlTimer = undefined;
      this.state = this.stateInUrl();
      this.redraw();
    });
  }

  addPart(draw: () => void): void {
    this.parts.push(draw);
    this.redraw();
  }

  // A choice gets an entry in the browser's history.
  choose(change: Partial<State>): void {
    this.saveUrl();
    this.failure = '';
    this.state = {...this.state, ...change};
    const fragment = toFragment(this.state);
    if (fragment !== (location.hash || '#')) history.pushState(null, '', fragment);
    this.redraw();
  }

  // An adjustment, such as a pan, changes the latest entry.
  adjust(change: Partial<State>): void {
    this.state = {...this.state, ...change};
    clearTimeout(this.urlTimer);
    this.urlTimer = setTimeout(() => this.saveUrl(), URL_DELAY_MS);
    this.redraw();
  }

  redraw(): void {
    if (this.isDrawDue) return;
    this.isDrawDue = true;
    this.showBusy();
    requestAnimationFrame(() => {
      this.isDrawDue = false;
      this.applyTheme();
      for (const draw of this.parts) draw();
      this.pollStatus();
      this.showBusy();
    });
  }

  // Marks the page as busy until the work is done, and shows its failure if it fails.
  track(work: Promise<unknown>): void {
    this.pending++;
    this.showBusy();
    work.catch((error) => {
          if (!(error instanceof model.Superseded)) this.failure = error.message;
        })
        .finally(() => {
          this.pending--;
          this.redraw();
        });
  }

  name(id: number): string {
    return this.overview.names[id];
  }

  threadName(index: number): string {
    const {name, tid} = this.overview.threads[index];
    return `${name || 'thread'} ${tid}`;
  }

  view(): model.Range {
    return this.state.view ? this.bounded(this.state.view) : this.extent;
  }

  // Returns the nearest view that lies within the run.
  bounded({from, to}: model.Range): model.Range {
    const {extent} = this;
    const width = Math.min(Math.max(to - from, NARROWEST_VIEW_NS), extent.to - extent.from);
    const start = Math.max(Math.min((from + to - width) / 2, extent.to - width), extent.from);
    return {from: start, to: start + width};
  }

  // Returns the view in which a stretch of time takes the middle half.
  around(from: number, to: number): model.Range {
    const margin = Math.max((to - from) / 2, 20);
    return this.bounded({from: from - margin, to: to + margin});
  }

  reveal(thread: number, row: number): void {
    this.toReveal = {thread, row};
  }

  // Selects the call. The timeline moves to it if `zoom` is set, or if it could not be seen.
  showCall(
      call: model.Call, zoom: boolean, change: Partial<State> = {},
      how: 'choose'|'adjust' = 'choose'): void {
    const {thread, depth, start, end} = call;
    const {from, to} = this.view();
    const isVisible = Math.min(end, to) - Math.max(start, from) > (to - from) / 300;
    const view = zoom || !isVisible ? this.around(start, end) : this.state.view;
    this.reveal(thread, model.FIRST_CALL_ROW + depth);
    this[how]({call: {thread, depth, start}, marker: undefined, view, ...change});
  }

  // Returns the figures of the chosen scope, or nothing while they are being worked out.
  summary(): model.Summary|undefined {
    const scope = this.scope();
    const summary = this.summaries.get(scope, () => this.source.summary(scope));
    this.awaitsSummary = !summary;
    return summary;
  }

  scope(): model.Scope {
    const {isTimed} = this.overview;
    const {range, thread} = this.state;
    return {
      range: isTimed ? range : undefined,
      thread: this.canChooseThread() ? thread : undefined
    };
  }

  // A saved page with no timeline has only the figures of all threads together.
  canChooseThread(): boolean {
    return this.threads.length > 1 && (this.overview.isTimed || !this.source.isSavedPage);
  }

  // Returns "this range", "this thread" and so on.
  scopeName(): string {
    const {range, thread} = this.scope();
    if (thread === undefined) return range ? 'this range' : 'this trace';
    return range ? 'this range of this thread' : 'this thread';
  }

  private stateInUrl(): State {
    return fromFragment(location.hash, this.overview.threads.length, this.overview.names.length);
  }

  private saveUrl(): void {
    if (this.urlTimer === undefined) return;
    clearTimeout(this.urlTimer);
    this.urlTimer = undefined;
    history.replaceState(null, '', toFragment(this.state));
    this.showBusy();
  }

  private showBusy(): void {
    const isBusy = this.pending > 0 || this.isDrawDue || this.urlTimer !== undefined;
    document.body.dataset.busy = `${isBusy}`;
  }

  private applyTheme(): void {
    const theme = this.state.theme ?? (this.prefersDark.matches ? 'dark' : 'light');
    if (document.documentElement.dataset.theme === theme) return;
    document.documentElement.dataset.theme = theme;
    this.colours = new Colours(this.overview, theme === 'dark');
  }

  private takeStatus(status: model.Status): void {
    const wasComplete = this.status.isComplete && this.threads.length > 0;
    this.status = status;
    if (wasComplete) return;
    this.threads = model.threadStatuses(status);
    let from = Infinity;
    let to = 0;
    for (const thread of this.threads.filter(({rows}) => rows > 0)) {
      from = Math.min(from, thread.start);
      to = Math.max(to, thread.end);
    }
    if (!status.isComplete) {
      for (const process of this.overview.processes) to = Math.max(to, process.end);
    }
    from = Math.min(from, to);
    this.extent = {from, to: Math.max(to, from + NARROWEST_VIEW_NS)};
  }

  private pollStatus(): void {
    if (this.isPolling || this.failure || (this.status.isComplete && !this.awaitsSummary)) return;
    this.isPolling = true;
    const poll = async () => {
      // The first answers come sooner, since most traces are indexed by then.
      const delay = Math.min(performance.now() / 10, STATUS_PERIOD_MS);
      await new Promise((resolve) => setTimeout(resolve, delay));
      const status = await this.source.status();
      if (status.isComplete && !this.overview.hasLabels) {
        this.overview = await this.source.overview();
        this.colours = new Colours(this.overview, this.colours.isDark);
      }
      this.takeStatus(status);
    };
    this.track(poll().finally(() => this.isPolling = false));
  }
}

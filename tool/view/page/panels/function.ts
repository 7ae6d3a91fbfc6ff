// One function: its histogram, the calls that were picked from that, its callers and its callees.

import {App} from '../app';
import {byId, Content, element, fill, sentence} from '../dom';
import {count, counted, duration} from '../format';
import {Loaded} from '../loaded';
import {Call, FunctionFigures, groups, Summary} from '../model';
import {Durations} from '../state';

import {binsOf, histogram, isWithin} from './histogram';
import {callTable, chooseFunction, countCell, durationCell, nameTag, table} from './parts';

const MAX_CALLS = 100;
const MAX_NEIGHBOURS = 100;

export class FunctionPanel {
  private readonly calls = new Loaded<Call[]>(this.app);
  // This is set from a click on the histogram until the timeline has moved to the first call.
  private jumpFor?: Durations;

  constructor(private readonly app: App) {}

  draw(summary: Summary): void {
    const {app} = this;
    const {name, durations, call} = app.state;
    const figures = summary.functions.find((candidate) => candidate.name === name);
    const calls = figures && durations && app.overview.isTimed ? this.load(durations) : undefined;
    app.listed = calls ?? [];
    if (calls && this.jumpFor === durations) {
      this.jumpFor = undefined;
      if (calls.length > 0) app.showCall(calls[0], true, {}, 'adjust');
    }
    fill(byId('function'), [summary, name, durations, calls, call, app.colours], () => {
      if (figures) return this.content(summary, figures, calls);
      if (name !== undefined)
        return [sentence(`${app.name(name)} did not run in ${app.scopeName()}.`)];
      const durationsToo = app.overview.isTimed ? ', and how long its calls took' : '';
      return [sentence(`Choose a function to see its callers and callees${durationsToo}.`)];
    });
  }

  private load(durations: Durations): Call[]|undefined {
    const {app} = this;
    const query = {name: app.state.name, ...app.scope(), ...durations, limit: MAX_CALLS};
    return this.calls.get(query, () => app.source.calls(query));
  }

  private pick(durations: Durations): void {
    this.jumpFor = durations;
    this.app.choose({durations});
  }

  private content(summary: Summary, figures: FunctionFigures, calls?: Call[]): Content[] {
    const {app} = this;
    const {durations} = app.state;
    const hasDurations = app.overview.isTimed && figures.calls > 0;
    const tail = binsOf(figures).find(({below}) => below > figures.p99);
    const pickTail = () => this.pick({atLeast: tail?.atLeast ?? 0});
    const title = 'List the calls from the 99th percentile up, slowest first';
    const slowest =
        element('button', {class: 'plain', key: 'tail', title, onClick: pickTail}, 'Slowest calls');
    return [
      element('header', {}, element('h2', {}, nameTag(app, figures.name)), hasDurations && slowest),
      hasDurations && histogram(figures, durations, (picked) => this.pick(picked)),
      ...(hasDurations ? this.pickedCalls(figures, calls) : []),
      ...this.neighbours(summary, figures.name, 'Callers'),
      ...this.neighbours(summary, figures.name, 'Callees'),
    ];
  }

  private pickedCalls(figures: FunctionFigures, calls?: Call[]): Content[] {
    const {app} = this;
    const {durations} = app.state;
    if (!durations) return [element('p', {class: 'hint'}, 'Click a bar to go to those calls.')];
    if (!calls) return [element('p', {class: 'hint'}, 'Finding the calls…')];
    const all =
        binsOf(figures).reduce((sum, bin) => sum + (isWithin(bin, durations) ? bin.calls : 0), 0);
    const {atLeast, below} = durations;
    const lasting = below === undefined ? `of ${duration(atLeast)} or more` :
                                          `from ${duration(atLeast)} to ${duration(below)}`;
    const isCut = calls.length < Math.min(all, MAX_CALLS);
    const which = isCut ? `; this page holds ${count(calls.length)} of them` :
        all <= calls.length ? '' :
        below === undefined ? `; these are the slowest ${calls.length}` :
                              `; here are ${calls.length} of them`;
    return [
      element('p', {class: 'hint picked'}, `${counted(all, 'call')} ${lasting}${which}`),
      calls.length > 0 && element('div', {class: 'short-list'}, callTable(app, calls, false)),
    ];
  }

  private neighbours(summary: Summary, name: number, side: 'Callers'|'Callees'): Content[] {
    const {app} = this;
    const {isTimed} = app.overview;
    const edges = groups(summary.edges, 4, ([caller, callee, calls, total]) => {
                    const [own, other] = side === 'Callers' ? [callee, caller] : [caller, callee];
                    return {own, other, calls, total};
                  }).filter(({own}) => own === name);
    if (edges.length === 0) {
      return [element('p', {class: 'hint'}, `It has no ${side.toLowerCase()} in the trace.`)];
    }
    edges.sort((a, b) => b.total - a.total || b.calls - a.calls || a.other - b.other);
    const rows = edges.slice(0, MAX_NEIGHBOURS).map(({other, calls, total}) => {
      return element(
          'tr', {onClick: () => chooseFunction(app, other)},
          element('td', {}, nameTag(app, other, `${side}-${other}`)), countCell(calls),
          isTimed && durationCell(total, total / (edges[0].total || 1)));
    });
    const rest = edges.length - rows.length;
    return [
      table(isTimed ? [side, 'Calls', 'Total'] : [side, 'Calls'], rows, side.toLowerCase()),
      rest > 0 && element('p', {class: 'hint'}, `There are ${count(rest)} more.`),
    ];
  }
}

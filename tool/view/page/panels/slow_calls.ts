// The calls that --ftrace-slow kept, slowest first.

import {App} from '../app';
import {byId, element, fill, sentence} from '../dom';
import {counted, duration} from '../format';
import {Loaded} from '../loaded';
import {Call, Scope} from '../model';

import {callTable} from './parts';

const MAX_CALLS = 500;

export class SlowCallsPanel {
  private readonly calls = new Loaded<Call[]>(this.app);
  // Slow calls are specks on the whole run, so a link that chooses nothing opens on the slowest.
  private opensOnSlowest = location.hash.length <= 1;

  constructor(private readonly app: App) {}

  // With --ftrace-meanwhile the recording has other calls too.
  private async find(scope: Scope): Promise<Call[]> {
    const {overview, source} = this.app;
    if (overview.isSlowCalls) return source.calls({...scope, atLeast: 0, limit: MAX_CALLS}, 'slow');
    const found: Call[] = [];
    for (const {name, threshold, calls} of overview.watched) {
      if (calls === 0) continue;
      found.push(
          ...await source.calls({...scope, name, atLeast: threshold, limit: MAX_CALLS}, 'slow'));
    }
    return found.sort((a, b) => b.duration - a.duration).slice(0, MAX_CALLS);
  }

  draw(): void {
    const {app} = this;
    const scope = app.scope();
    const calls = this.calls.get(scope, () => this.find(scope));
    app.listed = calls ?? [];
    if (calls?.length && this.opensOnSlowest && !app.state.view && !app.state.call) {
      app.showCall(calls[0], true, {}, 'adjust');
    }
    if (calls) this.opensOnSlowest = false;
    fill(byId('panel-slow'), [calls, app.state.call, app.colours], () => {
      if (!calls) return [sentence('Finding the slow calls…')];
      const watched = app.overview.watched.filter((tally) => tally.calls > 0).map((tally) => {
        return `${tally.function} had ${counted(tally.calls, 'call')}, and those of ` +
            `${duration(tally.threshold)} or more were kept.`;
      });
      const limit = calls.length === MAX_CALLS ? [`These are the slowest ${MAX_CALLS}.`] : [];
      return [
        element('p', {class: 'hint'}, [...watched.slice(0, 5), ...limit].join(' ')),
        calls.length > 0 ? callTable(app, calls, true) :
                           sentence(`No call in ${app.scopeName()} was slow enough.`),
      ];
    });
  }
}

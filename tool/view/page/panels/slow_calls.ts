// The calls that --ftrace-slow kept, slowest first.

import {App, Loaded} from '../app';
import {byId, element, fill, sentence} from '../dom';
import {counted, duration} from '../format';
import {Call} from '../model';

import {callTable} from './parts';

const MAX_CALLS = 500;

export class SlowCallsPanel {
  private readonly calls = new Loaded<Call[]>(this.app);
  // Slow calls are specks on the whole run, so a link that chooses nothing opens on the slowest.
  private opensOnSlowest = location.hash.length <= 1;

  constructor(private readonly app: App) {}

  draw(): void {
    const {app} = this;
    const query = {...app.scope(), atLeast: 0, limit: MAX_CALLS};
    const calls = this.calls.get(query, () => app.source.calls(query));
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

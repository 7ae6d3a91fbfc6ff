// The notice that the file has grown or been replaced, and its button.

import {App} from './app';
import {byId} from './dom';
import {Overview} from './model';
import {State, toFragment} from './state';

// Functions and threads have other numbers in the new file, and the times of another run are of no
// use.
function carriedOver(state: State, old: Overview, now: Overview): State {
  const isSameRun = old.run === now.run;
  const only = (found: number[]) => found.length === 1 ? found[0] : undefined;
  const nameNow = (name?: number) => name === undefined ?
      undefined :
      only([...now.names.keys()].filter((i) => now.names[i] === old.names[name]));
  const threadNow = (thread?: number) => {
    const {tid, name} = old.threads[thread ?? -1] ?? {};
    return only([...now.threads.keys()].filter((i) => {
      return isSameRun ? now.threads[i].tid === tid : now.threads[i].name === name;
    }));
  };
  const known = (numbers: (number|undefined)[]) => numbers.flatMap((each) => each ?? []);
  const moved = <T extends {thread: number}>(place?: T) => {
    const thread = isSameRun ? threadNow(place?.thread) : undefined;
    return place && thread !== undefined ? {...place, thread} : undefined;
  };
  const focus = state.focus.map(nameNow);
  return {
    ...state,
    ...isSameRun ? {} : {view: undefined, range: undefined, durations: undefined, scroll: 0},
    opened: known(state.opened.map(threadNow)),
    closed: known(state.closed.map(threadNow)),
    pinned: known(state.pinned.map(threadNow)),
    call: moved(state.call),
    marker: moved(state.marker),
    thread: threadNow(state.thread),
    name: nameNow(state.name),
    focus: focus.includes(undefined) ? [] : known(focus),
  };
}

export function offerToReopen(app: App): void {
  const text = byId('changed-text');
  app.source.awaitChange().then(() => byId('changed').hidden = false, () => undefined);
  byId('reopen').addEventListener('click', () => {
    text.textContent = 'Opening the file…';
    const reload = (now: Overview) => {
      history.replaceState(null, '', toFragment(carriedOver(app.state, app.overview, now)));
      location.reload();
    };
    app.source.reopen().then(reload, (error) => text.textContent = error.message);
  });
}

// The search box. Its text narrows the table of functions at once, and Enter steps through the
// matching calls and markers on the timeline.

import {App} from './app';
import {byId} from './dom';
import {onKey} from './keys';
import {matcher} from './match';
import {FIRST_CALL_ROW, MARKER_ROW, Place} from './model';

const BEGINNING: Place = {
  time: 0,
  thread: 0,
  row: 0
};
const END: Place = {
  time: Number.MAX_SAFE_INTEGER,
  thread: 0,
  row: 0
};

// The search goes on from what is selected, or else from the edge of the view.
function startingPlace(app: App, backwards: boolean): Place {
  const {call, marker} = app.state;
  const skip = backwards ? 0 : 1;
  if (marker) return {...marker, row: MARKER_ROW + skip};
  if (call) return {time: call.start, thread: call.thread, row: FIRST_CALL_ROW + call.depth + skip};
  const {from, to} = app.view();
  return {...BEGINNING, time: backwards ? Math.ceil(to) + 1 : Math.floor(from)};
}

async function show(app: App, {thread, time, row}: Place): Promise<void> {
  const isMarker = row === MARKER_ROW;
  const {stack: [call], hasMoreMarkers} =
      await app.source.call(thread, time, isMarker ? undefined : row - FIRST_CALL_ROW);
  const marker = isMarker ? {thread, time} : undefined;
  // A call with very many markers, such as a main loop, says nothing about where this one is.
  if (call && !(isMarker && hasMoreMarkers)) return app.showCall(call, isMarker, {marker});
  const {from, to} = app.view();
  const view = app.bounded({from: time - (to - from) / 2, to: time + (to - from) / 2});
  app.reveal(thread, row);
  app.choose({call: undefined, marker, view});
}

// Chooses the next thread whose name or id matches. Returns whether there is one.
function showThread(app: App, text: string, backwards: boolean): boolean {
  const matches = matcher(text);
  const found = [...app.threads.keys()].filter((thread) => matches(app.threadName(thread)));
  if (found.length === 0 || !app.canChooseThread()) return false;
  if (backwards) found.reverse();
  const thread = found[(found.indexOf(app.state.thread ?? -1) + 1) % found.length];
  app.reveal(thread, FIRST_CALL_ROW);
  app.choose({thread});
  return true;
}

export function addSearch(app: App): void {
  const input = byId<HTMLInputElement>('search');
  const outcome = byId('search-outcome');

  const step = async (backwards: boolean) => {
    const text = app.state.search;
    if (text === '' || !app.overview.isTimed) return;
    outcome.textContent = 'Searching…';
    const scope = app.scope();
    const ahead = await app.source.search(text, startingPlace(app, backwards), backwards, scope);
    const found =
        ahead ?? await app.source.search(text, backwards ? END : BEGINNING, backwards, scope);
    if (text !== app.state.search) return;
    const wrapped = backwards ? 'Went on from the end' : 'Went on from the start';
    const isWhole = !scope.range && scope.thread === undefined;
    const none = isWhole ? 'No match' : `No match in ${app.scopeName()}`;
    const isShown = ahead || (!found && showThread(app, text, backwards));
    outcome.textContent = isShown ? '' : found ? wrapped : none;
    if (found) await show(app, found);
  };

  input.addEventListener('input', () => {
    outcome.textContent = '';
    app.adjust({search: input.value});
  });
  input.addEventListener('keydown', (event) => {
    if (event.key === 'Enter') app.track(step(event.shiftKey));
    if (event.key === 'Escape') input.blur();
  });
  byId('next').addEventListener('click', () => app.track(step(false)));
  byId('previous').addEventListener('click', () => app.track(step(true)));
  onKey(['n'], (event) => app.track(step(event.shiftKey)));
  onKey(['/'], () => {
    input.focus();
    input.select();
  });
  app.addPart(() => {
    if (input.value !== app.state.search) input.value = app.state.search;
  });
}

// Everything that the user has chosen. It lives in the URL's fragment, so that Back, a reload and a
// pasted link all restore it.

import {CallId, Range} from './model';

export const TABS = ['slow', 'functions', 'flame'] as const;
export const SORTS = ['name', 'calls', 'total', 'self', 'p50', 'p99', 'max'] as const;
const THEMES = ['light', 'dark'] as const;

export interface Durations {
  atLeast: number;
  below?: number;
}

export interface State {
  view?: Range;  // without it, the timeline shows the whole run
  scroll: number;
  opened: number[];  // threads that show all their levels
  closed: number[];  // threads that show one level
  pinned: number[];  // threads that come first
  call?: CallId;
  marker?: {thread: number, time: number};

  // These two are what the lower panels sum up.
  range?: Range;
  thread?: number;
  tab?: typeof TABS[number];
  sort?: typeof SORTS[number];
  reversed: boolean;
  name?: number;
  durations?: Durations;  // which of that function's calls are listed
  bottomUp: boolean;
  focus: number[];  // the path to the flame graph's widest frame

  search: string;
  theme?: typeof THEMES[number];
}

export function toFragment(state: State): string {
  const {view, call, marker, range, durations} = state;
  const fields: Record<string, string|number|false|undefined|(number | undefined)[]> = {
    view: view && [view.from, view.to].map((time) => Math.round(time * 100) / 100),
    y: state.scroll > 0 && Math.round(state.scroll),
    open: state.opened,
    closed: state.closed,
    pinned: state.pinned,
    call: call && [call.thread, call.depth, call.start],
    marker: marker && [marker.thread, marker.time],
    range: range && [range.from, range.to],
    thread: state.thread,
    tab: state.tab,
    sort: state.sort,
    reversed: state.reversed && 1,
    function: state.name,
    durations: durations && [durations.atLeast, durations.below],
    up: state.bottomUp && 1,
    focus: state.focus,
    search: state.search,
    theme: state.theme,
  };
  const parts: string[] = [];
  for (const [key, value] of Object.entries(fields)) {
    if (value === undefined || value === false) continue;
    const text = Array.isArray(value) ? value.filter((item) => item !== undefined).join() :
                                        new URLSearchParams({'': `${value}`}).toString().slice(1);
    if (text !== '') parts.push(`${key}=${text}`);
  }
  return `#${parts.join('&')}`;
}

// A field that makes no sense for this trace is ignored, since the link may be for another.
export function fromFragment(fragment: string, threadCount: number, nameCount: number): State {
  const fields = new URLSearchParams(fragment.slice(1));
  const numbers = (key: string): number[] => {
    const values = fields.get(key)?.split(',').map(Number) ?? [];
    return values.every((value) => value >= 0 && value <= Number.MAX_SAFE_INTEGER) ? values : [];
  };
  const integers = (key: string) => numbers(key).map(Math.floor);
  const rangeOf = ([from, to]: number[]) => from < to ? {from, to} : undefined;
  const oneOf = <T extends string>(key: string, choices: readonly T[]) =>
      choices.find((choice) => choice === fields.get(key));

  const [thread, depth, start] = integers('call');
  const [markerThread, time] = integers('marker');
  const [name] = integers('function');
  const [atLeast, below] = integers('durations');
  return {
    view: rangeOf(numbers('view')),
    scroll: integers('y')[0] ?? 0,
    opened: integers('open'),
    closed: integers('closed'),
    pinned: [...new Set(integers('pinned'))].filter((pinned) => pinned < threadCount),
    call: thread < threadCount && start >= 0 ? {thread, depth, start} : undefined,
    marker: markerThread < threadCount && time >= 0 ? {thread: markerThread, time} : undefined,
    range: rangeOf(integers('range')),
    thread: integers('thread').find((chosen) => chosen < threadCount),
    tab: oneOf('tab', TABS),
    sort: oneOf('sort', SORTS),
    reversed: fields.has('reversed'),
    name: name < nameCount ? name : undefined,
    durations: atLeast >= 0 ? {atLeast, below} : undefined,
    bottomUp: fields.has('up'),
    focus: integers('focus'),
    search: fields.get('search') ?? '',
    theme: oneOf('theme', THEMES),
  };
}

// Pieces that several panels use.

import {App} from '../app';
import {Content, element, stepWithArrows} from '../dom';
import {count, duration, moment} from '../format';
import {Call, END_UNSEEN, FIRST_CALL_ROW, UNFINISHED, UNTIMED} from '../model';

// A function's name with its colour. It is a button if there is something to do with it.
export function nameTag(app: App, name: number, key?: string, onClick?: () => void): HTMLElement {
  const style = {'--colour': app.colours.ofSmall(name)};
  const options = {class: 'name', title: app.name(name), key, onClick, style};
  return element(key ? 'button' : 'span', options, app.name(name));
}

export function chooseFunction(app: App, name: number): void {
  app.choose({name, durations: undefined, tab: 'functions'});
}

// The cells keep the exact number, which shows when the pointer rests on them.
export function countCell(value: number): HTMLElement {
  return element('td', {attributes: {'data-value': value}}, count(value));
}

export function durationCell(ns: number, share?: number): HTMLElement {
  const style = {'--share': `${100 * (share ?? 0)}%`};
  const options = {title: `${count(ns)} ns`, attributes: {'data-value': ns}, style};
  return element('td', {...options, class: share === undefined ? '' : 'share'}, duration(ns));
}

export function table(headings: Content[], rows: HTMLElement[], name: string): HTMLElement {
  const cells = headings.map((text) => text instanceof Node ? text : element('th', {}, text));
  const body = element('tbody');
  for (const row of rows) body.append(row);
  stepWithArrows(body);
  const head = cells.length > 0 && element('thead', {}, element('tr', {}, ...cells));
  return element('table', {class: name}, head, body);
}

export function section(name: string, title: string, ...content: Content[]): HTMLElement {
  return element('section', {class: name}, element('h3', {}, title), ...content);
}

function withValues(first: HTMLElement, {values}: Call): HTMLElement {
  if (!values) return first;
  return element('div', {class: 'with-values'}, first, element('code', {title: values}, values));
}

// A click on the row shows the call, or with `isSum` zooms to the calls that it stands for.
export function callRow(
    app: App, call: Call, key: string, note?: string, isSum = false): HTMLElement {
  const onClick = () => {
    if (!isSum) return app.showCall(call, false);
    app.reveal(call.thread, FIRST_CALL_ROW + call.depth);
    app.choose({view: app.around(call.start, call.end)});
  };
  return element(
      'tr', {onClick},
      element(
          'td', {}, note && element('small', {title: note}, note),
          withValues(nameTag(app, call.name, key), call)),
      call.flags & UNTIMED ? element('td') : durationCell(call.duration));
}

export function isSelected(app: App, {thread, depth, start}: Call): boolean {
  const {call} = app.state;
  return call?.thread === thread && call.depth === depth && call.start === start;
}

// A click on a row shows that call on the timeline.
export function callTable(app: App, calls: Call[], withNames: boolean): HTMLElement {
  const longest = Math.max(1, ...calls.map((call) => call.duration));
  // Values need the room more than the last digits of the starts do.
  const step = !withNames && calls.some(({values}) => values) ? 1000 : 1;
  const rows = calls.map((call, i) => {
    // Such a call counts in the range only up to the range's end.
    const isCut = call.end > (app.scope().range?.to ?? Infinity);
    const note = isCut                         ? ', past the range' :
        call.flags & (UNFINISHED | END_UNSEEN) ? ', end not seen' :
                                                 '';
    const thread = app.threadName(call.thread) + note;
    const first = withNames ? nameTag(app, call.name, `call-${i}`) :
                              element('button', {class: 'cell', key: `call-${i}`}, thread);
    return element(
        'tr',
        {class: isSelected(app, call) ? 'chosen' : '', onClick: () => app.showCall(call, true)},
        element('td', {}, withValues(first, call)), withNames && element('td', {}, thread),
        element('td', {attributes: {'data-value': call.start}}, moment(call.start, step)),
        durationCell(call.duration, call.duration / longest));
  });
  const headings = ['Thread', 'Start', 'Duration'];
  return table(withNames ? ['Function', ...headings] : headings, rows, 'calls');
}

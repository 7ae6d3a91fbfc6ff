// The part of the column at the right that says what the other threads did during the selected
// call.

import {App} from '../app';
import {Content, element} from '../dom';
import {counted, duration, percent} from '../format';
import {Bystander, Meanwhile, Stretch} from '../meanwhile';
import {Call, FIRST_CALL_ROW} from '../model';

import {callRow, section, table} from './parts';

const MAX_SHOWN = 8;
const MAX_PINNED = 3;

function remark(
    {call, isRelease, running, blocked, preempted}: Bystander, stretch: Stretch): string {
  if (isRelease) {
    const side = call.end <= stretch.to ? 'before' : 'after';
    return `ended ${duration(Math.abs(call.end - stretch.to))} ${side} the wait`;
  }
  const states: [number, string][] =
      [[running, 'running'], [blocked, 'blocked'], [preempted, 'preempted']];
  const [[share, state]] = states.sort((a, b) => b[0] - a[0]);
  return share > 0 ? `${state} ${percent(Math.min(share, 1))}` : '';
}

export function othersContent(app: App, call: Call, {stretch, others}: Meanwhile): Content {
  if (others.length === 0) return false;
  const rows = others.slice(0, MAX_SHOWN).map((other) => {
    const {thread} = other.call;
    const note = [app.threadName(thread), remark(other, stretch)].filter(Boolean).join(', ');
    return callRow(app, other.call, `other-${thread}`, note, other.isSum);
  });
  const onClick = () => {
    const likeliest = others.slice(0, MAX_PINNED).map((other) => other.call.thread);
    app.reveal(call.thread, FIRST_CALL_ROW + call.depth);
    app.choose({pinned: [call.thread, ...likeliest], scroll: 0});
  };
  const length = duration(stretch.to - stretch.from);
  const when = stretch.wait ?
      `While it was ${stretch.wait} for ${length}, the likeliest cause first.` :
      `During its ${length}, the busiest first.`;
  const rest = others.length - rows.length;
  return section(
      'meanwhile', 'Other threads', element('p', {class: 'hint'}, when), table([], rows, 'compact'),
      rest > 0 && element('p', {class: 'hint'}, `And ${counted(rest, 'more thread')}.`),
      element(
          'div', {class: 'actions'},
          element(
              'button',
              {class: 'plain', key: 'pin', title: 'Pin this thread and the first few', onClick},
              'Show side by side')));
}

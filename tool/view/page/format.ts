// Turns numbers and flags into text.

import {CONTINUED, END_UNSEEN, UNFINISHED, UNTIMED, UNWOUND} from './model';

const UNITS: [number, string][] = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs'], [1, 'ns']];
const WHOLE = new Intl.NumberFormat('en-US');

export function count(value: number): string {
  return WHOLE.format(value);
}

export function counted(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

function unitFor(ns: number): [number, string] {
  return UNITS.find(([size]) => ns >= size) ?? [1, 'ns'];
}

// This has three significant digits.
export function duration(ns: number): string {
  const [size, unit] = unitFor(ns * 1.0005);
  const value = ns / size;
  const decimals = size === 1 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${unit}`;
}

// This has every digit down to `step` nanoseconds, in the unit that suits `scale`.
export function moment(ns: number, step = 1, scale = ns): string {
  const [size, unit] = unitFor(scale);
  const decimals = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
  const [whole, fraction] = (ns / size).toFixed(decimals).split('.');
  return `${whole}${fraction ? '.' + fraction.replace(/(\d{3})(?=\d)/g, '$1\u202f') : ''} ${unit}`;
}

export function percent(share: number): string {
  if (share > 0 && share < 0.001) return '<0.1%';
  return `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
}

const FLAG_TEXTS: [number, string][] = [
  [UNFINISHED, 'It never returned: the process ended inside it, or was still there.'],
  [
    UNWOUND,
    'No return was seen, as after an exception, a longjmp or its fiber\'s yield. It may have ended as early as the event before the end that is shown.'
  ],
  [END_UNSEEN, 'Its end is not in this trace.'],
  [CONTINUED, 'It began earlier, so this is only a part of it.'],
  [UNTIMED, 'Only its place among the callers is known, not its times.'],
];

export function flagTexts(flags: number): string[] {
  return FLAG_TEXTS.filter(([flag]) => flags & flag).map(([, text]) => text);
}

// The durations of one function's calls. Both axes are logarithmic, so that a single slow call
// shows beside a million quick ones.

import {element, stepWithArrows} from '../dom';
import {counted, duration} from '../format';
import {FunctionFigures, groups} from '../model';
import {Durations} from '../state';

export interface Bin {
  atLeast: number;
  below: number;
  calls: number;
}

export function binsOf(figures: FunctionFigures): Bin[] {
  return groups(figures.bins, 3, ([atLeast, below, calls]) => ({atLeast, below, calls}));
}

export function isWithin(bin: Bin, durations?: Durations): boolean {
  return durations !== undefined && bin.atLeast >= durations.atLeast &&
      bin.below <= (durations.below ?? Infinity);
}

export function histogram(
    figures: FunctionFigures, chosen: Durations|undefined,
    choose: (durations: Durations) => void): HTMLElement {
  const bins = binsOf(figures);
  const position = (ns: number) => Math.log2(ns + 1);
  const middle = (position(bins[0].atLeast) + position(bins[bins.length - 1].below)) / 2;
  const octaves = Math.max(2 * (middle - position(bins[0].atLeast)) + 0.5, 5);
  const x = (ns: number) => 100 * ((position(ns) - middle) / octaves + 0.5);
  const most = Math.max(...bins.map(({calls}) => calls));

  const bars = bins.map((bin) => {
    const {atLeast, below, calls} = bin;
    const title = `${counted(calls, 'call')} from ${duration(atLeast)} to ${duration(below)}`;
    return element('button', {
      class: isWithin(bin, chosen) ? 'bar chosen' : 'bar',
      key: `bar-${atLeast}`,
      title,
      attributes: {'aria-label': title},
      style: {
        'left': `${x(atLeast)}%`,
        'width': `${x(below) - x(atLeast)}%`,
        '--height': `${100 * Math.log(calls + 1) / Math.log(most + 1)}%`,
      },
      onClick: (event) => choose(event.shiftKey ? {atLeast} : {atLeast, below}),
    });
  });
  const at = (name: string, ns: number, text: string) =>
      element('span', {class: name, style: {left: `${x(ns)}%`}}, text);
  const factors = octaves < 9 ? [1, 2, 5] : [1];
  const ticks =
      Array.from({length: 15}, (_, power) => factors.map((factor) => factor * 10 ** power))
          .flat()
          .filter((ns) => x(ns) > 4 && x(ns) < 96)
          .map((ns) => at('tick', ns, duration(ns).replace(/\.0+/, '')));
  // Near the right edge, a label stands before its line.
  const isLate = x(figures.p99) > 88;
  const isRoomForBoth = x(figures.p99) - x(figures.p50) > (isLate ? 24 : 12);
  const made = element(
      'div', {class: 'histogram', attributes: {'role': 'group', 'aria-label': 'Durations'}},
      isRoomForBoth && at('percentile', figures.p50, 'p50'),
      at(isLate ? 'percentile before' : 'percentile', figures.p99, 'p99'), ...ticks, ...bars);
  stepWithArrows(made);
  return made;
}

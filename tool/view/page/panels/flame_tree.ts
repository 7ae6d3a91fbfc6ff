// A summary's chains as the frames of a flame graph, either way up. A frame's children are worked
// out only when they are drawn.

import {groups, Summary} from '../model';

export interface FlameFrame {
  name: number;  // -1 for the root
  weight: number;
  calls: number;
  children: () => FlameFrame[];  // heaviest first
}

interface Chain {
  name: number;
  parent: number;
  calls: number;
  own: number;
}

function heaviestFirst(frames: FlameFrame[]): FlameFrame[] {
  return frames.filter(({weight}) => weight > 0)
      .sort((a, b) => b.weight - a.weight || a.name - b.name);
}

function topDown(chains: Chain[]): FlameFrame {
  const weights = chains.map(({own}) => own);
  const children: number[][] = chains.map(() => []);
  for (let id = chains.length - 1; id > 0; id--) {
    weights[chains[id].parent] += weights[id];
    children[chains[id].parent].push(id);
  }
  const frame = (id: number): FlameFrame => ({
    name: id === 0 ? -1 : chains[id].name,
    weight: weights[id],
    calls: chains[id].calls,
    children: () => heaviestFirst(children[id].map(frame)),
  });
  return frame(0);
}

// Each chain's own weight is followed from its function up through its callers.
function bottomUp(chains: Chain[]): FlameFrame {
  // `next` is the chain whose name the following level shows.
  type Climber = {origin: Chain, next: number};
  const frame = (name: number, climbers: Climber[]): FlameFrame => ({
    name,
    weight: climbers.reduce((sum, {origin}) => sum + origin.own, 0),
    calls: climbers.reduce((sum, {origin}) => sum + origin.calls, 0),
    children: () => {
      const byName = new Map<number, Climber[]>();
      for (const {origin, next} of climbers.filter((climber) => climber.next !== 0)) {
        const group = byName.get(chains[next].name) ?? [];
        group.push({origin, next: chains[next].parent});
        byName.set(chains[next].name, group);
      }
      return heaviestFirst([...byName].map(([caller, group]) => frame(caller, group)));
    },
  });
  return frame(-1, chains.map((origin, next) => ({origin, next})));
}

// Without durations, a frame is as wide as its calls.
export function flameTree(summary: Summary, isTimed: boolean, isBottomUp: boolean): FlameFrame {
  const chains = groups(summary.chains, 4, ([name, parent, calls, self]) => {
    return {name, parent, calls, own: isTimed ? self : calls};
  });
  return isBottomUp ? bottomUp(chains) : topDown(chains);
}

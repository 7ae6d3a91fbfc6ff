// A summary's chains as the frames of a flame graph, either way up. A frame's children are worked
// out only when they are drawn.

import {groups} from '../model';

export interface FlameFrame {
  name: number;  // -1 for the root
  weight: number;
  calls: number;
  levels: number;                // more than 1 where recursion is folded
  children: () => FlameFrame[];  // heaviest first
}

interface Chain {
  name: number;
  parent: number;
  calls: number;
  own: number;
  levels: number;
}

// A function that calls itself gets this many rows, and the last stands for all deeper levels.
const MAX_RECURSION = 8;

function folded(chains: Chain[]): Chain[] {
  const result = [{...chains[0]}];
  const places = [0];
  const levels = [0];
  const byParentAndName = new Map<string, number>();
  for (const chain of chains.slice(1)) {
    const recurses = chain.parent !== 0 && chains[chain.parent].name === chain.name;
    const level = recurses ? levels[chain.parent] + 1 : 1;
    const parent = places[chain.parent];
    const key = `${parent},${chain.name}`;
    const place = level > MAX_RECURSION ? parent : byParentAndName.get(key) ?? result.length;
    if (place === result.length) {
      byParentAndName.set(key, place);
      result.push({...chain, parent, calls: 0, own: 0});
    }
    result[place].calls += chain.calls;
    result[place].own += chain.own;
    result[place].levels = Math.max(result[place].levels, level - MAX_RECURSION + 1);
    places.push(place);
    levels.push(level);
  }
  return result;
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
    levels: chains[id].levels,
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
    levels: 1,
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

// Without durations, a frame is as wide as its calls. `numbers` are as Summary.chains.
export function flameTree(numbers: number[], isTimed: boolean, turnsOver: boolean): FlameFrame {
  const chains = folded(groups(numbers, 4, ([name, parent, calls, self]) => {
    return {name, parent, calls, own: isTimed ? self : calls, levels: 1};
  }));
  return turnsOver ? bottomUp(chains) : topDown(chains);
}

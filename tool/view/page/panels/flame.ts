// The flame graph of the chosen range.

import {App} from '../app';
import {byId, Content, element, fill, sentence, stepWithArrows} from '../dom';
import {counted, duration, percent} from '../format';
import {Loaded} from '../loaded';
import {matcher} from '../match';
import {Summary} from '../model';

import {FlameFrame, flameTree} from './flame_tree';
import {chooseFunction} from './parts';

const ROW_PIXELS = 19;
// Frames beyond these limits appear once a frame near them is clicked.
const LEAST_SHARE = 0.002;
const MAX_ROWS = 120;
const MAX_FRAMES = 5000;
// Of the frames above the widest one, only the root and this many are shown.
const MAX_CALLERS = 6;

interface Placed {
  frame: FlameFrame;
  path: () => number[];
  row: number;
  left: number;
  width: number;
}

export class FlamePanel {
  private readonly reversed = new Loaded<number[]>(this.app);

  constructor(private readonly app: App) {
    byId('top-down').addEventListener('click', () => app.choose({bottomUp: false, focus: []}));
    byId('bottom-up').addEventListener('click', () => app.choose({bottomUp: true, focus: []}));
    byId('flame-function').addEventListener('click', () => {
      chooseFunction(app, app.state.focus[app.state.focus.length - 1]);
    });
  }

  draw(summary: Summary): void {
    const {app} = this;
    const {bottomUp, focus, search} = app.state;
    byId('top-down').setAttribute('aria-pressed', `${!bottomUp}`);
    byId('bottom-up').setAttribute('aria-pressed', `${bottomUp}`);
    const widest = app.name(focus[focus.length - 1]);
    byId('flame-function').hidden = widest === undefined;
    byId('flame-function').textContent = `Callers and callees of ${widest}`;
    const scope = app.scope();
    const chains = bottomUp && summary.isPruned ?
        this.reversed.get(scope, () => app.source.reversedChains(scope)) :
        summary.chains;
    fill(byId('flame'), [chains, bottomUp, focus, search, app.colours], () => {
      if (!chains) return [sentence('Turning the graph over…')];
      return this.content(flameTree(chains, app.overview.isTimed, bottomUp && !summary.isPruned));
    });
  }

  // Returns the frames from the root to the chosen one, as far as they exist in this range.
  private pathToFocus(root: FlameFrame): FlameFrame[] {
    const path = [root];
    for (const name of this.app.state.focus) {
      const child = path[path.length - 1].children().find((frame) => frame.name === name);
      if (!child) break;
      path.push(child);
    }
    return path;
  }

  private content(root: FlameFrame): Content[] {
    const {app} = this;
    const path = this.pathToFocus(root);
    const placed: Placed[] = [];
    path.forEach((frame, depth) => {
      if (depth > 0 && depth < path.length - 1 - MAX_CALLERS) return;
      const names = () => app.state.focus.slice(0, depth);
      placed.push({frame, path: names, row: placed.length, left: 0, width: 1});
    });
    const focusRow = placed.length - 1;
    for (let i = focusRow; i < placed.length && placed.length < MAX_FRAMES; i++) {
      const parent = placed[i];
      if (parent.row >= MAX_ROWS) break;
      let left = parent.left;
      for (const frame of parent.frame.children()) {
        const width = parent.width * frame.weight / parent.frame.weight;
        if (width < LEAST_SHARE) break;
        const names = () => [...parent.path(), frame.name];
        placed.push({frame, path: names, row: parent.row + 1, left, width});
        left += width;
      }
    }
    const matches = matcher(app.state.search);
    const isSought = ({frame}: Placed) => frame.name >= 0 && matches(app.name(frame.name));
    const fadesOthers = app.state.search !== '' && placed.some(isSought);
    const height = `${(placed[placed.length - 1].row + 1) * ROW_PIXELS}px`;
    const graph = element('div', {class: 'frames', style: {height}}, ...placed.map((item) => {
      return this.button(item, root, item.row < focusRow || (fadesOthers && !isSought(item)));
    }));
    stepWithArrows(graph);
    const goesDeeper =
        placed.some(({row, frame}) => row === MAX_ROWS && frame.children().length > 0);
    return [graph, goesDeeper && sentence('The calls go deeper. Click a frame to go on from it.')];
  }

  private button(placed: Placed, root: FlameFrame, isFaded: boolean): HTMLElement {
    const {app} = this;
    const {frame, row, left, width} = placed;
    const {isTimed} = app.overview;
    const name = frame.name < 0 ? 'all' : app.name(frame.name);
    const weight = isTimed ? duration(frame.weight) : counted(frame.weight, 'call');
    const calls = isTimed && frame.name >= 0 && (!app.state.bottomUp || row === 1);
    const recursion = frame.levels > 1 ? `, ${counted(frame.levels, 'level')} of recursion` : '';
    const figures = `${weight}, ${percent(frame.weight / (root.weight || 1))}${recursion}`;
    return element(
        'button', {
          class: isFaded ? 'faded' : '',
          key: `frame-${row}-${frame.name}`,
          title: `${name}\n${figures}${calls ? `, ${counted(frame.calls, 'call')}` : ''}`,
          attributes: {'data-weight': frame.weight, 'data-row': row},
          style: {
            top: `${row * ROW_PIXELS}px`,
            left: `${100 * left}%`,
            width: `${100 * width}%`,
            background: app.colours.of(Math.max(frame.name, 0)),
          },
          onClick: () => app.choose({focus: placed.path()}),
        },
        width > 0.02 && element('span', {}, name), width > 0.15 && element('small', {}, figures));
  }
}

// Zoom and search for the SVG that `ftrace flame` writes. The script holds no text from the trace:
// it reads names from the frames' attributes, and writes them only as text nodes.

interface FlameFrame {
  node: Element;
  rect: Element;
  label: Element;
  name: string;
  // The start and the width are fractions of the whole.
  start: number;
  width: number;
  depth: number;
  caller?: FlameFrame;
  inFocus?: boolean;
  counted?: boolean;
}

function select<T extends Element>(selector: string, within: ParentNode = document): T {
  const element = within.querySelector<T>(selector);
  if (!element) throw new Error(`The flame graph has no ${selector}`);
  return element;
}

const page = document.documentElement;
const margin = Number(page.dataset.margin);
const charWidth = Number(page.dataset.charWidth);
const minWidth = Number(page.dataset.minWidth);
const details = select('#details');
const matched = select('#matched');
const reset = select('#reset');
const searchInput = select<HTMLInputElement>('#search');
const searchBox = select<SVGForeignObjectElement>('foreignObject');
const hint = details.textContent;

// These are in the document's order, so a frame comes before all that it calls.
const flameFrames: FlameFrame[] =
    [...document.querySelectorAll<SVGGElement>('#frames > g')].map((node) => {
      return {
        node,
        rect: select('rect', node),
        label: select('text', node),
        name: node.dataset.name ?? '',
        start: Number(node.dataset.start),
        width: Number(node.dataset.width),
        depth: Number(node.dataset.depth),
      };
    });
const root = flameFrames[0];
const frameOf = new Map<Element|null, FlameFrame>(flameFrames.map((frame) => [frame.node, frame]));
const path: FlameFrame[] = [];
for (const frame of flameFrames) {
  frame.caller = path[frame.depth - 1];
  path[frame.depth] = frame;
}
let zoomed = root;

// Where the first namespace or class of a name ends, or 0 if it has none.
function scopeEnd(name: string): number {
  let brackets = 0;
  for (let i = 0; i < name.length && (brackets !== 0 || !name.startsWith('operator', i)); i++) {
    if ('<(['.includes(name.charAt(i))) brackets++;
    if ('>)]'.includes(name.charAt(i))) brackets--;
    if (brackets === 0 && name.startsWith('::', i)) return i + 2;
  }
  return 0;
}

// A name that is too long loses its namespaces and classes, outermost first, before it is cut.
function fitted(name: string, pixels: number): string {
  const room = Math.floor((pixels - 6) / charWidth);
  if (room < 3) return '';
  let text = name;
  while ([...text].length > room && scopeEnd(text) !== 0) text = text.slice(scopeEnd(text));
  const characters = [...text];
  return characters.length <= room ? text : characters.slice(0, room - 2).join('') + '..';
}

function draw(): void {
  const right = page.getBoundingClientRect().width - margin;
  const span = right - margin;
  const callers = new Set<FlameFrame>();
  for (let frame = zoomed.caller; frame; frame = frame.caller) callers.add(frame);
  for (const frame of flameFrames) {
    const above = callers.has(frame);
    frame.inFocus = frame === zoomed || Boolean(frame.caller?.inFocus);
    const width = above ? span : frame.width / zoomed.width * span;
    const visible = (above || frame.inFocus) && width >= minWidth;
    frame.node.classList.toggle('hidden', !visible);
    if (!visible) continue;
    const x = margin + (above ? 0 : (frame.start - zoomed.start) / zoomed.width * span);
    frame.node.classList.toggle('caller', above);
    frame.rect.setAttribute('x', `${x}`);
    frame.rect.setAttribute('width', `${width}`);
    frame.label.setAttribute('x', `${x + 3}`);
    frame.label.textContent = fitted(frame.name, width);
  }
  const boxLeft = right - searchBox.width.baseVal.value;
  searchBox.setAttribute('x', `${boxLeft}`);
  matched.setAttribute('x', `${boxLeft - margin}`);
  reset.setAttribute('x', `${right}`);
  reset.classList.toggle('hidden', zoomed === root);
}

function zoom(frame: FlameFrame): void {
  zoomed = frame;
  draw();
}

// The query matches as plain text, and as a regular expression if it is one, in either letter case.
function matcher(query: string): (name: string) => boolean {
  const contains = (name: string) => name.toLowerCase().includes(query.toLowerCase());
  try {
    const pattern = new RegExp(query, 'i');
    return (name) => contains(name) || pattern.test(name);
  } catch {
    return contains;
  }
}

function search(query: string): void {
  searchInput.value = query;
  const matches = matcher(query);
  let share = 0;
  for (const frame of flameFrames) {
    const match = query !== '' && frame.depth > 0 && matches(frame.name);
    const counted = Boolean(frame.caller?.counted);
    if (match && !counted) share += frame.width;
    frame.counted = match || counted;
    frame.node.classList.toggle('match', match);
  }
  matched.textContent = query === '' ? '' : `matched ${(100 * share).toFixed(1)}%`;
}

function frameAt(event: Event): FlameFrame|undefined {
  return event.target instanceof Element ? frameOf.get(event.target.closest('g')) : undefined;
}

select('#frames').addEventListener('click', (event) => zoom(frameAt(event) ?? zoomed));
page.addEventListener('mouseover', (event) => {
  details.textContent = frameAt(event)?.node.querySelector('title')?.textContent ?? hint;
});
reset.addEventListener('click', () => zoom(root));
searchInput.addEventListener('input', () => search(searchInput.value));
window.addEventListener('resize', draw);
window.addEventListener('keydown', (event) => {
  const find = event.key === 'f' && (event.ctrlKey || event.metaKey);
  if (find || (event.key === '/' && event.target !== searchInput)) {
    event.preventDefault();
    searchInput.focus();
  } else if (event.key === 'Escape') {
    search('');
    zoom(root);
  }
});

page.setAttribute('width', '100%');
for (const control of document.querySelectorAll('.control')) control.classList.remove('hidden');
draw();
search(new URLSearchParams(location.search).get('s') ?? '');

// Builds elements. Strings only ever become text nodes or attribute values, never markup.

export type Content = Node|string|undefined|false;

interface Options {
  class
  ?: string;
  title?: string;
  // When its container is filled again, the element with the same key gets the focus back.
  key?: string;
  onClick?: (event: MouseEvent) => void;
  attributes?: Record<string, string|number|boolean>;
  style?: Record<string, string>;
}

function present(content: Content[]): (Node|string)[] {
  return content.filter((item): item is Node|string => item !== undefined && item !== false);
}

export function element(tag: string, options: Options = {}, ...content: Content[]): HTMLElement {
  const made = document.createElement(tag);
  if (options.class) made.className = options.class;
  if (options.title) made.title = options.title;
  if (options.key) made.dataset.key = options.key;
  if (options.onClick) made.addEventListener('click', options.onClick);
  for (const [name, value] of Object.entries(options.attributes ?? {})) {
    made.setAttribute(name, `${value}`);
  }
  for (const [name, value] of Object.entries(options.style ?? {})) {
    made.style.setProperty(name, value);
  }
  made.append(...present(content));
  return made;
}

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no element "${id}"`);
  return found as T;
}

// A sentence in place of content.
export function sentence(text: string): HTMLElement {
  return element('p', {class: 'sentence'}, text);
}

const shownInputs = new WeakMap<HTMLElement, unknown[]>();

// Fills the container with what `make` returns, unless the inputs are the same as last time.
export function fill(container: HTMLElement, inputs: unknown[], make: () => Content[]): void {
  const shown = shownInputs.get(container);
  if (shown?.length === inputs.length && shown.every((input, i) => input === inputs[i])) return;
  shownInputs.set(container, inputs);
  const focused = document.activeElement;
  const key = focused instanceof HTMLElement && container.contains(focused) && focused.dataset.key;
  container.replaceChildren(...present(make()));
  if (key) container.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`)?.focus();
}

// Makes the container's buttons one stop for Tab, and moves among them with the arrow keys.
export function stepWithArrows(container: HTMLElement, selector = 'button'): void {
  const buttons = [...container.querySelectorAll<HTMLElement>(selector)];
  const current = buttons.find((button) => button.closest('.chosen')) ?? buttons[0];
  for (const button of buttons) button.tabIndex = button === current ? 0 : -1;
  container.addEventListener('keydown', (event) => {
    const steps: Record<string, number> = {ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1};
    const at = buttons.indexOf(event.target as HTMLElement);
    if (!(event.key in steps) || at < 0 || event.altKey) return;
    event.preventDefault();
    buttons[at + steps[event.key]]?.focus();
  });
}

// The page's single-key shortcuts.

// Typing, the help and the browser's own shortcuts come first.
export function isShortcut(event: KeyboardEvent): boolean {
  const isTaken =
      event.target instanceof Element && event.target.closest('input, select, dialog') !== null;
  return !(isTaken || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey);
}

// Letters are given in lower case, and match in either.
export function onKey(keys: string[], action: (event: KeyboardEvent) => void): void {
  window.addEventListener('keydown', (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (!keys.includes(key) || !isShortcut(event)) return;
    event.preventDefault();
    action(event);
  });
}

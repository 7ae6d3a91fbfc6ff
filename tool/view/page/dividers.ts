// The two lines that can be dragged, or moved with the arrow keys, to resize the panels.

import {byId} from './dom';

const LEAST_PANEL_PIXELS = 110;
const STEP_PIXELS = 40;

// The panel lies below the divider, or else to its right, and reaches the edge of the window.
function addDivider(divider: HTMLElement, panel: HTMLElement, isBelow: boolean): void {
  const sizeOf = (box: HTMLElement) => isBelow ? box.offsetHeight : box.offsetWidth;
  const resize = (size: number) => {
    const most = sizeOf(byId('workspace')) - LEAST_PANEL_PIXELS;
    panel.style.flexBasis = `${Math.min(Math.max(size, LEAST_PANEL_PIXELS), most)}px`;
  };
  divider.addEventListener('pointerdown', (event) => {
    event.preventDefault();
    divider.setPointerCapture(event.pointerId);
  });
  divider.addEventListener('pointermove', (event) => {
    if (!divider.hasPointerCapture(event.pointerId)) return;
    resize(isBelow ? innerHeight - event.clientY : innerWidth - event.clientX);
  });
  const [grows, shrinks] = isBelow ? ['ArrowUp', 'ArrowDown'] : ['ArrowLeft', 'ArrowRight'];
  divider.addEventListener('keydown', (event) => {
    if (event.key === grows) resize(sizeOf(panel) + STEP_PIXELS);
    if (event.key === shrinks) resize(sizeOf(panel) - STEP_PIXELS);
  });
}

export function addDividers(): void {
  addDivider(byId('divider'), byId('lower'), true);
  addDivider(byId('side-divider'), byId('details'), false);
}

// Moves the drawn view smoothly to the chosen one.

import {Range} from '../model';

const GLIDE_MS = 180;

export function zoomed({from, to}: Range, factor: number, anchor: number): Range {
  return {from: anchor - (anchor - from) * factor, to: anchor + (to - anchor) * factor};
}

export function panned({from, to}: Range, share: number): Range {
  return {from: from + (to - from) * share, to: to + (to - from) * share};
}

// The width changes by the same factor in each moment, and the point that both views have at the
// same place stays there.
function between(start: Range, end: Range, progress: number): Range {
  const [first, last] = [start.to - start.from, end.to - end.from];
  const width = first * (last / first) ** progress;
  const left = Math.abs(first / last - 1) < 1e-3 ? 1 - progress : (width - last) / (first - last);
  const from = end.from + (start.from - end.from) * left;
  return {from, to: from + width};
}

export class Motion {
  private readonly wantsNone = matchMedia('(prefers-reduced-motion: reduce)');
  private shown?: Range;
  private start?: Range;
  private target?: Range;
  private startTime = 0;

  // The next change is drawn at once, because it follows the user's hand.
  jump(): void {
    this.shown = undefined;
  }

  isMoving(): boolean {
    return this.shown !== this.target;
  }

  // Returns the view to draw now.
  step(target: Range): Range {
    const now = performance.now();
    if (!this.shown || !this.start || !this.target || this.wantsNone.matches) {
      this.startTime = -Infinity;
      return this.shown = this.start = this.target = target;
    }
    if (target.from !== this.target.from || target.to !== this.target.to) {
      [this.start, this.target, this.startTime] = [this.shown, target, now];
    }
    const progress = (now - this.startTime) / GLIDE_MS;
    return this.shown = progress >= 1 ? this.target :
                                        between(this.start, this.target, 1 - (1 - progress) ** 2);
  }
}

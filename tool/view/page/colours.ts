// A function has the same colour everywhere and in every trace, because it comes from its name.
// System calls all have one colour, which is stronger than any function's.

import {FIRST_FUNCTION, Overview} from './model';

// In OKLCH these hues look equally light. They are far enough apart to tell, and leave red for
// trouble.
const HUES = [55, 80, 105, 135, 162, 190, 218, 245, 272, 302, 335];

export class Colours {
  private readonly plain: string[] = [];
  private readonly strong: string[] = [];
  private readonly names: string[];
  private readonly systemCalls: Set<number>;

  constructor({names, systemCalls}: Overview, readonly isDark: boolean) {
    this.names = names;
    this.systemCalls = new Set(systemCalls);
  }

  // Text can be read on this colour.
  of(name: number): string {
    return this.plain[name] ??= this.choose(name, this.isDark ? 0.42 : 0.83, 0.068);
  }

  // This stands out more, for marks that are only a few pixels wide.
  ofSmall(name: number): string {
    return this.strong[name] ??= this.choose(name, this.isDark ? 0.55 : 0.71, 0.085);
  }

  private choose(name: number, lightness: number, chroma: number): string {
    if (name < FIRST_FUNCTION) return `oklch(${lightness + 0.02} 0.01 260)`;
    if (this.systemCalls.has(name))
      return `oklch(${lightness + 0.03} 0.17 ${this.isDark ? 262 : 92})`;
    let hash = 0x811c9dc5;
    for (const character of this.names[name] ?? '') {
      hash = Math.imul(hash ^ character.charCodeAt(0), 0x01000193);
    }
    const shade = (hash >>> 20) % 3 * 0.025;
    return `oklch(${lightness + shade} ${chroma} ${HUES[(hash >>> 4) % HUES.length]})`;
  }
}

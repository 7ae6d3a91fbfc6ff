// Reads the data that `ftrace view -o` put into the page. serve/one_file.cc writes it.

import {FIRST_WAIT_ROW, Overview} from '../model';

import {Rows, Values} from './rows';

// Every current browser has this, but the compiler's library does not describe it yet.
declare const DecompressionStream: new (format: string) => TransformStream<Uint8Array, Uint8Array>;

export function hasData(id = 'overview'): boolean {
  return document.getElementById(`data-${id}`) !== null;
}

function open(id: string): Response {
  const text = atob(document.getElementById(`data-${id}`)?.textContent ?? '');
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate')));
}

export function unpackJson<T>(id: string): Promise<T> {
  return open(id).json();
}

class Varints {
  private at = 0;

  constructor(private readonly bytes: Uint8Array) {}

  count(): number {
    return this.bytes.reduce((sum, byte) => sum + (byte < 128 ? 1 : 0), 0);
  }

  next(): number {
    for (let value = 0, scale = 1;; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }
}

export async function unpackRows({threads, isCpuTime}: Overview): Promise<Rows> {
  if (!hasData('shape')) return new Rows(0, 0, []);
  const [shape, pauses, durations, names, sums] =
      await Promise.all(['shape', 'pauses', 'durations', 'names', 'sums'].map(async (id) => {
        return new Varints(new Uint8Array(await open(id).arrayBuffer()));
      }));
  const rows =
      new Rows(names.count(), shape.next(), await unpackJson<string[]>('labels'), isCpuTime);
  let i = 0;
  let label = 0;
  for (let thread = 0; thread < threads.length; thread++) {
    const bounds = [i];
    for (let row = 0, rowCount = shape.next(); row < rowCount; row++) {
      for (let left = shape.next(), time = 0; left > 0; left--, i++) {
        rows.start[i] = time + pauses.next();
        rows.end[i] = time = rows.start[i] + durations.next();
        // The lowest bit says that a count and an idle time follow. Five bits of flags lie above
        // it.
        const packed = names.next();
        const hasMore = packed % 2 === 1;
        rows.flags[i] = (packed % 64) >> 1;
        rows.name[i] = row < FIRST_WAIT_ROW ? label++ : Math.floor(packed / 64);
        rows.calls[i] = hasMore ? sums.next() : 1;
        rows.busy[i] = time - rows.start[i] - (hasMore ? sums.next() : 0);
      }
      bounds.push(i);
    }
    rows.bounds.push(bounds);
  }
  type Stored = [number, number, number, string, Values['named']];
  for (const stored of hasData('values') ? await unpackJson<Stored[]>('values') : []) {
    const [thread, depth, start, text, named] = stored;
    rows.values.set(rows.spanOf({thread, depth, start}), {text, named});
  }
  rows.values.delete(-1);
  return rows;
}

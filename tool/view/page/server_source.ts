// Asks the server that sent the page.

import {byId} from './dom';
import * as model from './model';

type Parameters = Record<string, string|number|undefined>;

const CHANGE_PERIOD_MS = 2000;
const RETRY_PERIOD_MS = 1000;

// An ssh tunnel that has dropped may come back, so a question is repeated until the server answers
// it.
async function fetchPatiently(url: string): Promise<{status: number, text: string}> {
  for (;; await new Promise((resolve) => setTimeout(resolve, RETRY_PERIOD_MS))) {
    try {
      const response = await fetch(url);
      const text = await response.text();
      byId('unreachable').hidden = true;
      return {status: response.status, text};
    } catch {
      byId('unreachable').hidden = false;
    }
  }
}

function unpackSpans(numbers: number[]): model.Span[] {
  const spans: model.Span[] = [];
  for (let i = 0; i < numbers.length; i += 6) {
    spans.push({
      start: numbers[i],
      end: numbers[i] + numbers[i + 1],
      busy: numbers[i + 2],
      calls: numbers[i + 3],
      name: numbers[i + 4],
      flags: numbers[i + 5],
    });
  }
  return spans;
}

export class ServerSource implements model.Source {
  readonly grain = 0;
  readonly valuesFrom = 0;
  readonly isSavedPage = false;
  // With this in their slots, the requests of two tabs do not cancel each other.
  private readonly tab = Math.random().toString(36).slice(2);
  private version?: number;

  static async open(): Promise<ServerSource> {
    const source = new ServerSource();
    source.version = await source.ask('version');
    return source;
  }

  private async ask<T>(question: string, parameters: Parameters = {}, slot?: string): Promise<T> {
    const query = new URLSearchParams(slot ? {slot: `${this.tab}-${slot}`} : {});
    for (const [name, value] of Object.entries({...parameters, version: this.version})) {
      if (value !== undefined) query.set(name, `${value}`);
    }
    const {status, text} = await fetchPatiently(`${question}?${query}`);
    if (status === 204) throw new model.Superseded();
    if (status !== 200) throw new Error(text);
    return JSON.parse(text);
  }

  async awaitChange(): Promise<void> {
    while (document.hidden || !await this.ask('changed')) {
      await new Promise((resolve) => setTimeout(resolve, CHANGE_PERIOD_MS));
    }
  }

  async reopen(): Promise<model.Overview> {
    await this.ask('reopen');
    return (await ServerSource.open()).overview();
  }

  overview(): Promise<model.Overview> {
    return this.ask('overview');
  }

  status(): Promise<model.Status> {
    return this.ask('status');
  }

  async spans(request: model.PictureRequest, purpose: string): Promise<model.Picture> {
    const {from, to, grain} = request;
    const lanes = request.lanes.flatMap((lane) => [lane.thread, lane.firstRow, lane.rowCount]);
    const packed = await this.ask<{lanes: number[][][], labels: string[], isCoarse: boolean}>(
        'spans', {from, to, grain, lanes: lanes.join(), exact: request.exact ? 1 : undefined},
        purpose);
    return {...packed, lanes: packed.lanes.map((rows) => rows.map(unpackSpans))};
  }

  call(thread: number, time: number, depth?: number): Promise<model.CallDetail> {
    return this.ask('call', {thread, time, depth});
  }

  calls({name, range, thread, atLeast, below, limit}: model.CallQuery, purpose = 'calls'):
      Promise<model.Call[]> {
    return this.ask('calls', {function: name, ...range, thread, atLeast, below, limit}, purpose);
  }

  search(text: string, start: model.Place, backwards: boolean, {range, thread}: model.Scope):
      Promise<model.Place|null> {
    const place = {time: start.time, timeThread: start.thread, row: start.row};
    return this.ask(
        'search', {text, ...place, ...range, thread, backwards: backwards ? 1 : undefined},
        'search');
  }

  summary({range, thread}: model.Scope): Promise<model.Summary> {
    return this.ask('summary', {...range, thread}, 'summary');
  }

  reversedChains({range, thread}: model.Scope): Promise<number[]> {
    return this.ask('reversed', {...range, thread}, 'reversed');
  }

  excerpt(name: number): Promise<model.SourceExcerpt|null> {
    return this.ask('source', {function: name});
  }
}

// The values that the timeline writes after the names of wide calls. Each is fetched when it is
// first drawn, a few at a time.

import {App} from '../app';
import {CallId} from '../model';

const MAX_REQUESTS = 3;
const MAX_KEPT = 5000;

export class CallValues {
  private readonly names = new Set(this.app.overview.withValues);
  private readonly texts = new Map<string, string>();
  private requests = 0;

  constructor(private readonly app: App) {}

  // Returns nothing until the answer has come.
  of(name: number, {thread, depth, start}: CallId): string {
    if (!this.names.has(name)) return '';
    // While the trace is being indexed, a call's result may be still to come.
    const key = `${thread},${depth},${start},${this.app.status.isComplete}`;
    if (!this.texts.has(key) && this.requests < MAX_REQUESTS) {
      if (this.texts.size >= MAX_KEPT) this.texts.clear();
      this.texts.set(key, '');
      this.requests++;
      this.app.track(this.app.source.call(thread, start, depth)
                         .then(({stack}) => this.texts.set(key, stack[0]?.values ?? ''))
                         .finally(() => this.requests--));
    }
    return this.texts.get(key) ?? '';
  }
}

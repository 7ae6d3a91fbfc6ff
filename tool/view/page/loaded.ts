// Holds the result of the latest of a series of asynchronous requests.

import type {App} from './app';
import * as model from './model';

export class Loaded<T> {
  private key?: string;
  private value?: T;
  private hasFailed = false;

  constructor(private readonly app: App) {}

  // Calls `load` if the question is a new one. Returns nothing until the answer has come.
  get(question: unknown, load: () => Promise<T>): T|undefined {
    const key = JSON.stringify(question);
    // A question that has failed is asked again once the user has gone on.
    if (key !== this.key || (this.hasFailed && !this.app.failure)) {
      this.hasFailed = false;
      this.key = key;
      this.value = undefined;
      this.app.track(this.take(key, load));
    }
    return this.value;
  }

  private async take(key: string, load: () => Promise<T>): Promise<void> {
    try {
      const value = await load();
      if (this.key === key) this.value = value;
    } catch (error) {
      // Requests can overtake each other, so even the latest may be called off. It is then
      // repeated.
      if (error instanceof model.Superseded && this.key === key) this.key = undefined;
      if (this.key === key) this.hasFailed = true;
      throw error;
    }
  }
}

// The notice that the file has grown or been replaced, and its button.

import {byId} from './dom';
import {Source} from './model';

export function offerToReopen(source: Source): void {
  const text = byId('changed-text');
  // If the server has ended, the next question that matters says so.
  source.awaitChange().then(() => byId('changed').hidden = false, () => undefined);
  byId('reopen').addEventListener('click', () => {
    text.textContent = 'Opening the file…';
    source.reopen().then(() => location.reload(), (error) => text.textContent = error.message);
  });
}

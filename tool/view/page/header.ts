// The top of the page: what the trace is, progress, notices, the theme and the help.

import {App} from './app';
import {byId, element, fill} from './dom';
import {counted, duration, percent} from './format';
import {onKey} from './keys';

function facts(app: App): string {
  const calls = app.threads.reduce((sum, thread) => sum + thread.calls, 0);
  const parts = [counted(calls, 'call'), counted(app.threads.length, 'thread')];
  if (app.overview.isTimed) parts.unshift(duration(app.extent.to - app.extent.from));
  if (!app.status.isComplete) parts.push(`indexing, ${percent(app.status.progress)}`);
  return parts.join(' · ');
}

function notices(app: App): string[] {
  const {overview, source} = app;
  const texts = [...overview.notices, ...app.status.problems];
  if (!overview.isTimed) {
    texts.push(
        `${overview.isLog ? 'A call log' : 'A recording with no clock'} has no durations, ` +
        'so there is no timeline, and everything here counts calls.');
  }
  if (source.grain > 0) {
    texts.push(
        `To keep this page small, most calls shorter than ${
            duration(source.grain)} are summed up, ` +
        'as are markers that close. They cannot be listed or searched, but the whole run’s figures ' +
        'count them.');
  }
  if (source.valuesFrom > source.grain) {
    texts.push(`This page has no values for calls shorter than ${duration(source.valuesFrom)}.`);
  }
  return texts;
}

export function addHeader(app: App): void {
  document.title = `${app.overview.file} · ftrace`;
  byId('file').textContent = app.overview.file;

  const help = byId<HTMLDialogElement>('help');
  byId('show-help').addEventListener('click', () => help.showModal());
  help.addEventListener('click', (event) => event.target === help && help.close());
  onKey(['?'], () => help.showModal());
  byId('theme').addEventListener('click', () => {
    app.adjust({theme: app.colours.isDark ? 'light' : 'dark'});
  });

  app.addPart(() => {
    byId('facts').textContent = facts(app);
    const progress = byId<HTMLProgressElement>('progress');
    progress.hidden = app.status.isComplete;
    progress.value = app.status.progress;
    const texts = notices(app);
    fill(byId('notices'), [app.failure, ...texts], () => {
      const failure = app.failure !== '' && element('p', {class: 'failure'}, app.failure);
      return [failure, texts.length > 0 && element('p', {}, texts.join(' '))];
    });
  });
}

// The panels under the timeline, their tabs, and the range that they sum up.

import {App} from '../app';
import {byId, Content, element, fill, sentence} from '../dom';
import {counted, duration, moment, percent} from '../format';
import {onKey} from '../keys';
import {FIRST_CALL_ROW, Summary} from '../model';
import {State, TABS} from '../state';

import {FlamePanel} from './flame';
import {FunctionPanel} from './function';
import {drawFunctionTable} from './function_table';
import {SlowCallsPanel} from './slow_calls';

function rangeContent(app: App): Content[] {
  const {range} = app.scope();
  if (!app.overview.isTimed) return [];
  if (!range)
    return [element('span', {}, 'Whole run. Drag across the timeline to sum up a part of it.')];
  const exact = `--from=${range.from}ns --to=${range.to}ns`;
  const clear = () => app.choose({range: undefined, durations: undefined});
  return [
    element(
        'strong', {title: exact}, `${duration(range.to - range.from)} from ${moment(range.from)}`),
    element('button', {class: 'plain', key: 'clear', onClick: clear}, 'Whole run'),
  ];
}

// Says what the figures leave out.
function caveat(app: App, summary: Summary): string {
  const texts = [];
  const {range, thread} = app.scope();
  if ((range || thread !== undefined) && app.source.grain > 0) {
    texts.push(
        `In this saved page, ${app.scopeName()} counts only the calls of ${
            duration(app.source.grain)} ` +
        'or longer. The time of the others is in their callers’ self time.');
  }
  if (summary.overflowed) {
    texts.push(
        'There are too many different chains of calls, so the flame graph, the callers and ' +
        'the callees have some of them under “(other calls)”.');
  }
  if (summary.omittedFunctions > 0) {
    texts.push(`This page had no room for ${counted(summary.omittedFunctions, 'minor function')}.`);
  }
  return texts.join(' ');
}

function addThreadChoice(app: App): void {
  const choice = byId<HTMLSelectElement>('thread');
  choice.hidden = !app.canChooseThread();
  for (const thread of app.threads.keys())
    choice.add(new Option(app.threadName(thread), `${thread}`));
  let isPointedAt = false;
  choice.addEventListener('change', () => {
    const thread = choice.value === '' ? undefined : Number(choice.value);
    if (thread !== undefined) app.reveal(thread, FIRST_CALL_ROW);
    app.choose({thread});
    // Otherwise the list would take the timeline's keys for the first letters of a thread's name.
    if (isPointedAt) choice.blur();
  });
  choice.addEventListener('pointerdown', () => isPointedAt = true);
  choice.addEventListener('keydown', () => isPointedAt = false);
  app.addPart(() => choice.value = `${app.state.thread ?? ''}`);
}

export function addLowerPanels(app: App): void {
  const hasSlowCalls =
      (app.overview.isSlowCalls || app.overview.keepsMeanwhile) && app.overview.isTimed;
  const tabs = TABS.filter((tab) => tab !== 'slow' || hasSlowCalls);
  byId('tab-slow').hidden = !hasSlowCalls;
  tabs.forEach((tab, i) => {
    byId(`tab-${tab}`).addEventListener('click', () => app.choose({tab}));
    onKey([`${i + 1}`], () => app.choose({tab}));
  });
  addThreadChoice(app);
  const slowCalls = new SlowCallsPanel(app);
  const flame = new FlamePanel(app);
  const chosenFunction = new FunctionPanel(app);

  app.addPart(() => {
    const current: State['tab'] = tabs.find((tab) => tab === app.state.tab) ?? tabs[0];
    // It is asked for on every tab, so that the server has it ready.
    const summary = app.summary();
    const isWaiting = current !== 'slow' && !summary?.functions.length;
    for (const tab of tabs) {
      byId(`tab-${tab}`).setAttribute('aria-selected', `${tab === current}`);
      byId(`panel-${tab}`).hidden = tab !== current || isWaiting;
    }
    fill(byId('scope'), [app.state.range], () => rangeContent(app));
    byId('caveat').textContent = summary && current !== 'slow' ? caveat(app, summary) : '';

    const {isComplete, progress, summaryProgress} = app.status;
    const why = summary ? `No function ran in ${app.scopeName()}.` :
        isComplete ? `Summing up the calls… ${percent(summaryProgress)}` :
                     `The figures come once the trace is indexed… ${percent(progress)}`;
    byId('waiting').hidden = !isWaiting;
    fill(byId('waiting'), [why], () => [sentence(why)]);

    app.listed = [];
    if (current === 'slow') slowCalls.draw();
    if (!summary || isWaiting) return;
    if (current === 'flame') flame.draw(summary);
    if (current !== 'functions') return;
    drawFunctionTable(app, summary);
    chosenFunction.draw(summary);
  });
}

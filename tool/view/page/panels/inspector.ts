// The column at the right: the selected call, or else the chosen function's source, or else the
// run.

import {App} from '../app';
import {byId, Content, element, fill, sentence} from '../dom';
import {count, counted, duration, flagTexts, moment, percent} from '../format';
import {Loaded} from '../loaded';
import {findMeanwhile, Meanwhile} from '../meanwhile';
import {Call, CallDetail, SourceExcerpt, UNTIMED, WAITS} from '../model';

import {othersContent} from './others';
import {callRow, chooseFunction, nameTag, section, table} from './parts';

const MAX_PROCESSES = 20;

function facts(rows: [string, Content, number?][]): HTMLElement {
  return element('dl', {}, ...rows.flatMap(([term, value, ns]) => {
    const exact =
        ns === undefined ? {} : {title: `${count(ns)} ns`, attributes: {'data-value': ns}};
    return value ? [element('dt', {}, term), element('dd', exact, value)] : [];
  }));
}

function values({markers, hasMoreMarkers}: CallDetail, call: Call): Content {
  const items = markers.map(({time, text}) => {
    return element('li', {title: `${duration(time - call.start)} into the call`}, text);
  });
  const more = hasMoreMarkers && element('p', {class: 'hint'}, 'It may have passed more markers.');
  return (items.length > 0 || hasMoreMarkers) &&
      section('values', 'Markers', element('ul', {}, ...items), more);
}

// The shares are of the whole time from the call's start to its end.
function waitContent({waits, faults}: CallDetail, {start, end}: Call): Content {
  if (!waits || !(faults || waits.some((ns) => ns > 0))) return false;
  const running = Math.max(waits.reduce((rest, ns) => rest - ns, end - start), 0);
  const parts = [
    {label: 'Running', ink: 'line', ns: running},
    ...WAITS.map((kind, i) => ({...kind, ns: waits[i]}))
  ].filter(({ns}) => ns > 0);
  const bar = parts.map(({label, ink, ns}) => {
    return element(
        'span', {title: label, style: {'flex-grow': `${ns}`, 'background': `var(--${ink})`}});
  });
  const rows = parts.map(({label, ns}): [string, Content, number?] => {
    return [label, `${duration(ns)} (${percent(ns / (end - start))})`, ns];
  });
  if (faults) rows.push(['Page faults', count(faults)]);
  return section(
      'waits', 'Running or waiting', element('div', {class: 'shares'}, ...bar), facts(rows));
}

function callContent(app: App, detail: CallDetail, meanwhile?: Meanwhile): Content[] {
  const [call, ...callers] = detail.stack;
  const {start, end, self, depth} = call;
  const isTimed = !(call.flags & UNTIMED);
  const {pid} = app.overview.processes[app.overview.threads[call.thread].process];
  const action = (text: string, title: string, onClick: () => void) =>
      element('button', {class: 'plain', key: text, title, onClick}, text);
  const range = {from: start, to: Math.max(end, start + 1)};
  const above = depth - callers.length;
  return [
    element('h2', {}, nameTag(app, call.name)),
    ...flagTexts(call.flags).map((text) => element('p', {class: 'flag'}, text)),
    facts([
      ['Duration', isTimed && duration(call.duration), call.duration],
      ['Self', isTimed && self !== undefined && duration(self), self],
      ['Start', isTimed && moment(start), start],
      ['End', isTimed && moment(end), end],
      ['Thread', `${app.threadName(call.thread)}, process ${pid}`],
    ]),
    element(
        'div', {class: 'actions'},
        action('Zoom', 'Zoom to this call (F)', () => app.showCall(call, true)),
        action(
            'Sum up', 'Sum up the time of this call, in all threads (M)',
            () => app.choose({range, thread: undefined, durations: undefined})),
        action('All its calls', 'Show this function', () => chooseFunction(app, call.name))),
    !!detail.values?.length &&
        section(
            'arguments', 'Arguments and result',
            facts(detail.values.map(([name, text]) => [name, element('code', {}, text)]))),
    waitContent(detail, call),
    values(detail, call),
    meanwhile && othersContent(app, call, meanwhile),
    callers.length > 0 &&
        section(
            'stack', 'Callers',
            element(
                'div', {class: 'short-list'},
                table(
                    [], callers.map((caller) => callRow(app, caller, `caller-${caller.depth}`)),
                    'compact')),
            above > 0 && element('p', {class: 'hint'}, `There are ${count(above)} more above.`)),
  ];
}

function runContent(app: App): Content[] {
  const {processes, kept, isTimed, isLog} = app.overview;
  const shown = processes.slice(0, MAX_PROCESSES).map(({pid, command, ending}) => {
    return section(
        'process', `Process ${pid}`,
        !isLog && facts([['Command', element('code', {}, command)], ['Ending', ending]]));
  });
  const rest = processes.length - shown.length;
  const omitted = [
    ...app.source.grain > 0 ? ['the shortest calls'] : [],
    ...app.source.valuesFrom > app.source.grain ? ['the values of short calls'] : [],
    ...app.overview.hasWaits ? ['page faults'] : [],
    'the source text',
  ].join(', ');
  return [
    isTimed && sentence('Click a call to see its times, values, callers and source.'),
    isTimed && element('p', {class: 'hint'}, 'W and S zoom, A and D pan, and ? shows all keys.'),
    section('run', 'This trace', facts([
              ['Holds', kept],
              ['Left out', app.source.isSavedPage && `${omitted}, since this is a saved page`],
            ])),
    ...shown,
    rest > 0 && element('p', {class: 'hint'}, `It has ${counted(rest, 'more process image')}.`),
  ];
}

function sourceContent(app: App, name: number, excerpt: SourceExcerpt|null): Content[] {
  if (app.overview.systemCalls.includes(name)) return [];
  if (!excerpt) {
    const why = `No debug information says where ${app.name(name)} is defined.`;
    return [section('source', 'Source', element('p', {class: 'hint'}, why))];
  }
  const {path, line, firstLine, lines, isNewer} = excerpt;
  const rows = lines.map((text, i) => {
    const options = {
      class: firstLine + i === line ? 'chosen' : '',
      attributes: {'data-line': firstLine + i}
    };
    return element('div', options, text);
  });
  const why =
      app.source.isSavedPage ? 'A saved page holds no source text.' : `${path} cannot be read.`;
  const place = element('p', {class: 'place', title: path}, `${path.split('/').pop()}:${line}`);
  const text = rows.length > 0 ? element('pre', {attributes: {tabindex: 0}}, ...rows) :
                                 element('p', {class: 'hint'}, why);
  const warning = isNewer &&
      element('p', {class: 'flag'},
              'This file is newer than the program, so its lines may have moved.');
  return [section('source', 'Source', place, warning, text)];
}

export function addInspector(app: App): void {
  const details = new Loaded<CallDetail>(app);
  const meanwhiles = new Loaded<Meanwhile>(app);
  const excerpts = new Loaded<SourceExcerpt|null>(app);
  app.addPart(() => {
    const id = app.overview.isTimed ? app.state.call : undefined;
    const question = [id, app.status.isComplete];
    const detail =
        id && details.get(question, () => app.source.call(id.thread, id.start, id.depth));
    // The last call stays until the next has come, so that the column does not flicker.
    if (id && !detail && !app.failure) return;
    const call: Call|undefined = detail?.stack[0];
    const hasOthers = call && app.threads.length > 1 && !(call.flags & UNTIMED);
    const meanwhile =
        hasOthers ? meanwhiles.get(question, () => findMeanwhile(app, call)) : undefined;
    fill(byId('selection'), [detail, meanwhile, app.colours], () => {
      return detail && call ? callContent(app, detail, meanwhile) : runContent(app);
    });
    const name = app.overview.isLog ? undefined : call?.name ?? app.state.name;
    const excerpt =
        name === undefined ? undefined : excerpts.get(name, () => app.source.excerpt(name));
    fill(byId('source'), [name, excerpt], () => {
      return name === undefined || excerpt === undefined ? [] : sourceContent(app, name, excerpt);
    });
  });
}

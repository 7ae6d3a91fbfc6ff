// The table of functions, with the columns of `ftrace report`.

import {App} from '../app';
import {byId, Content, element, fill, sentence} from '../dom';
import {count} from '../format';
import {matcher} from '../match';
import {FunctionFigures, Summary} from '../model';
import {SORTS} from '../state';

import {chooseFunction, countCell, durationCell, nameTag, table} from './parts';

type Column = typeof SORTS[number];

const MAX_ROWS = 500;
const HEADINGS: Record<Column, [string, string]> = {
  name: ['Function', 'The function’s name'],
  calls: ['Calls', 'The calls that began in the range'],
  total: ['Total', 'Time inside the function. Recursive calls count once'],
  self: ['Self', 'The same, less the time in traced callees'],
  p50: ['p50', 'The median duration of a call'],
  p99: ['p99', 'One call in a hundred is at least this slow'],
  max: ['Max', 'The slowest call'],
};

function heading(app: App, column: Column, sort: Column): HTMLElement {
  const isSorted = column === sort;
  const isAscending = (column === 'name') !== app.state.reversed;
  const order = isSorted ? (isAscending ? 'ascending' : 'descending') : 'none';
  const onClick = () => app.choose({sort: column, reversed: isSorted && !app.state.reversed});
  const [text, title] = HEADINGS[column];
  const button = element('button', {class: 'cell', key: `sort-${column}`, title, onClick}, text);
  return element('th', {attributes: {'aria-sort': order}}, button);
}

function markAsDoubtful(cell: HTMLElement): void {
  cell.prepend('≤ ');
  cell.title += ' at most: some of its ends were not seen, so part of this may be a caller’s';
}

function content(app: App, summary: Summary): Content[] {
  const {state, overview: {isTimed}} = app;
  const columns = SORTS.slice(0, isTimed ? undefined : 2);
  const sort = columns.find((column) => column === state.sort) ?? (isTimed ? 'total' : 'calls');
  const matches = matcher(state.search);
  const named = summary.functions.filter(({name}) => matches(app.name(name)));
  // A search that names no function may be for a marker, and then leaves the table whole.
  const functions = named.length > 0 ? named : [...summary.functions];
  const byName = (a: FunctionFigures, b: FunctionFigures) =>
      Number(app.name(a.name) > app.name(b.name)) - Number(app.name(a.name) < app.name(b.name));
  functions.sort((a, b) => (sort === 'name' ? 0 : b[sort] - a[sort]) || byName(a, b));
  if (state.reversed) functions.reverse();

  const whole = summary.functions.reduce((sum, {self}) => sum + self, 0) || 1;
  const rows = functions.slice(0, MAX_ROWS).map((figures) => {
    const {name, calls, total, self, p50, p99, max} = figures;
    const single = (ns: number) => calls > 0 ? durationCell(ns) : element('td', {}, '–');
    const times = [durationCell(total, total / whole), durationCell(self, self / whole)];
    if (figures.isDoubtful) times.forEach(markAsDoubtful);
    return element(
        'tr',
        {class: name === state.name ? 'chosen' : '', onClick: () => chooseFunction(app, name)},
        element('td', {}, nameTag(app, name, `function-${name}`)), countCell(calls),
        ...(isTimed ? [...times, ...[p50, p99, max].map(single)] : []));
  });
  const rest = functions.length - rows.length;
  return [
    table(columns.map((column) => heading(app, column, sort)), rows, 'functions'),
    rest > 0 && sentence(`There are ${count(rest)} more. Search to narrow the table.`),
    named.length === 0 && sentence('No function’s name matches the search, so all are shown.'),
  ];
}

export function drawFunctionTable(app: App, summary: Summary): void {
  const {sort, reversed, search, name} = app.state;
  const inputs = [summary, sort, reversed, search, name, app.colours];
  fill(byId('function-table'), inputs, () => content(app, summary));
}

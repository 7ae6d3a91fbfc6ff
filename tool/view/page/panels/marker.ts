// The top of the column at the right: the selected marker.

import {App} from '../app';
import {byId, element, fill} from '../dom';
import {moment} from '../format';
import {Loaded} from '../loaded';
import {MARKER_ROW} from '../model';

const ZOOM_FACTOR = 20;

async function textOf(app: App, thread: number, time: number): Promise<string> {
  const lanes = [{thread, firstRow: MARKER_ROW, rowCount: 1}];
  const picture =
      await app.source.spans({lanes, from: time, to: time, grain: 1, exact: true}, 'marker');
  const span = picture.lanes[0][0]?.find(({start}) => start === time);
  return span ? picture.labels[span.name] : '';
}

export function addMarkerPanel(app: App): void {
  const texts = new Loaded<string>(app);
  app.addPart(() => {
    const marker = app.overview.isTimed ? app.state.marker : undefined;
    const text = marker &&
        texts.get([marker, app.status.isComplete], () => textOf(app, marker.thread, marker.time));
    fill(byId('marker'), [text, marker], () => {
      if (!marker || !text) return [];
      const onClick = () => {
        const half = (app.view().to - app.view().from) / ZOOM_FACTOR / 2;
        app.choose({view: app.bounded({from: marker.time - half, to: marker.time + half})});
      };
      return [
        element('h3', {}, 'Marker'),
        element('ul', {}, element('li', {}, text)),
        element(
            'p', {class: 'hint'}, `at ${moment(marker.time)} in ${app.threadName(marker.thread)}`),
        element(
            'div', {class: 'actions'},
            element('button', {class: 'plain', key: 'closer', onClick}, 'Zoom in on it')),
      ];
    });
  });
}

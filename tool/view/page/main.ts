// Starts the viewer, on the data inside the page if there is any, and else on the server's.

import {App} from './app';
import {addDividers} from './dividers';
import {byId} from './dom';
import {FileSource} from './file/file_source';
import {hasData} from './file/unpack';
import {addHeader} from './header';
import {addInspector} from './panels/inspector';
import {addLowerPanels} from './panels/lower';
import {addMarkerPanel} from './panels/marker';
import {offerToReopen} from './reopen';
import {addSearch} from './search';
import {ServerSource} from './server_source';
import {addTimeline} from './timeline/timeline';

async function start(): Promise<void> {
  const source = hasData() ? await FileSource.open() : await ServerSource.open();
  // In this order, the overview has its labels if the status says that the index is complete.
  const status = await source.status();
  const overview = await source.overview();
  const app = new App(source, overview, status);
  document.body.classList.toggle('untimed', !overview.isTimed);
  byId('opening').hidden = true;
  byId('workspace').hidden = false;
  addLowerPanels(app);
  if (overview.isTimed) addTimeline(app);
  addInspector(app);
  addMarkerPanel(app);
  addSearch(app);
  addHeader(app);
  offerToReopen(app);
  addDividers();
}

start().catch((error) => {
  byId('opening').textContent = `The trace cannot be shown. ${error.message}`;
  document.body.dataset.busy = 'false';
});

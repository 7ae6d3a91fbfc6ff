// Where each process, thread and row lies, from the top of the timeline down.

import {App} from '../app';
import {FIRST_CALL_ROW, FIRST_WAIT_ROW, GAP_ROW, Lane, MARKER_ROW} from '../model';

export const HEADING_HEIGHT = 22;
export const ROW_HEIGHT = 18;
// The right end of a thread's heading pins the thread.
export const PIN_WIDTH = 52;
const THREAD_MARGIN = 6;
// Browsers cannot scroll much further than this many rows.
const MAX_LEVELS = 500_000;

export interface Track {
  thread: number;
  top: number;
  // The process's heading lies above its first thread, if there are several processes.
  showsProcess: boolean;
  headingTop: number;
  noteRows: number[];  // MARKER_ROW, GAP_ROW and FIRST_WAIT_ROW, if the thread has such
  levels: number;
  hiddenLevels: number;
  isClosed: boolean;
  isPinned: boolean;
  bottom: number;
}

// With more threads, each shows fewer levels until it is opened. `share` is its part of all calls.
function defaultLevels(threads: number, share: number): number {
  return threads === 1 ? MAX_LEVELS : threads <= 4 || share >= 0.25 ? 12 : 6;
}

export function rowTop(track: Track, row: number): number {
  const place = row < FIRST_CALL_ROW ? track.noteRows.indexOf(row) :
                                       track.noteRows.length + row - FIRST_CALL_ROW;
  return track.headingTop + HEADING_HEIGHT + place * ROW_HEIGHT;
}

// Returns a negative number above the rows, and past them the number of a row that is not shown.
export function rowAt(track: Track, y: number): number {
  const place = Math.floor((y - track.headingTop - HEADING_HEIGHT) / ROW_HEIGHT);
  if (place < 0) return place;
  return track.noteRows[place] ?? FIRST_CALL_ROW + place - track.noteRows.length;
}

export class Layout {
  readonly tracks: Track[] = [];
  readonly byThread: Track[] = [];
  readonly height: number;

  constructor(app: App) {
    const {threads, processes} = app.overview;
    const {pinned} = app.state;
    const others = [...threads.keys()].filter((thread) => !pinned.includes(thread));
    const order = [...pinned, ...others.sort((a, b) => threads[a].process - threads[b].process)];
    const calls = app.threads.reduce((sum, status) => sum + status.calls, 0);
    const closed = new Set(app.state.closed);
    let top = 0;
    let process = -1;
    for (const thread of order) {
      const status = app.threads[thread];
      const depth = Math.max(status.rows - FIRST_CALL_ROW, 0);
      const isClosed = closed.has(thread);
      const isOpened = app.state.opened.includes(thread);
      const most = isClosed ? 1 :
          isOpened          ? MAX_LEVELS :
                              defaultLevels(threads.length, status.calls / calls);
      // A row that only says "one more level" might as well show that level.
      const levels = depth <= most + (isClosed ? 0 : 1) ? depth : most;
      const noteRows = [];
      if (status.hasMarkers && !isClosed) noteRows.push(MARKER_ROW);
      if (status.hasGaps) noteRows.push(GAP_ROW);
      if (status.hasWaits && !isClosed) noteRows.push(FIRST_WAIT_ROW);
      const hiddenLevels = isClosed ? 0 : depth - levels;
      const showsProcess = processes.length > 1 && threads[thread].process !== process;
      const headingTop = top + (showsProcess ? HEADING_HEIGHT : 0);
      const rows = noteRows.length + levels + (hiddenLevels > 0 ? 1 : 0);
      const bottom = headingTop + HEADING_HEIGHT + rows * ROW_HEIGHT + THREAD_MARGIN;
      this.byThread[thread] = {
        thread,
        top,
        showsProcess,
        headingTop,
        noteRows,
        levels,
        hiddenLevels,
        isClosed,
        isPinned: pinned.includes(thread),
        bottom
      };
      this.tracks.push(this.byThread[thread]);
      process = threads[thread].process;
      top = bottom;
    }
    this.height = top;
  }

  tracksBetween(top: number, bottom: number): Track[] {
    return this.tracks.filter((track) => track.bottom > top && track.top <= bottom);
  }

  lanesBetween(top: number, bottom: number): Lane[] {
    return this.tracksBetween(top, bottom).flatMap((track) => {
      const first = rowAt(track, top);
      const firstRow = first < FIRST_CALL_ROW ? 0 : first;
      const last = rowAt(track, bottom);
      const end = last === FIRST_WAIT_ROW ? FIRST_CALL_ROW : last + 1;
      const rowCount = Math.min(end, FIRST_CALL_ROW + track.levels) - firstRow;
      return rowCount > 0 ? [{thread: track.thread, firstRow, rowCount}] : [];
    });
  }
}

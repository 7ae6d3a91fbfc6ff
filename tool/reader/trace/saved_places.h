// Places in a recording from which decoding can start, so that --from need not decode what comes
// before. `ftrace view` finds them while it indexes, and keeps them in the user's cache folder.
// They only save time: a reader that finds none, or none that it can trust, gives the same result.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tool/reader/trace/decoder.h"

namespace ftrace::reader {

struct SavedPlace {
  Bookmark bookmark;
  std::vector<Frame> open;
  std::vector<std::string> values = {};  // what each of those has so far
};

// For each of the trace's threads, its places in order.
using SavedPlaces = std::vector<std::vector<SavedPlace>>;

// Does nothing if the cache cannot be written, or the trace is not a plain file.
void save_places(const Trace& trace, const SavedPlaces& places);

// Returns an empty list unless places were saved for this very file.
SavedPlaces load_places(const Trace& trace);

// Returns the thread's last place before which every event is earlier than `time_ns`, or null.
const SavedPlace* find_place(const Trace& trace, const SavedPlaces& places, const Thread& thread,
                             uint64_t time_ns);

}  // namespace ftrace::reader

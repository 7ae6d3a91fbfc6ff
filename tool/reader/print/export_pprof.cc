#define ZLIB_CONST
#include <zlib.h>

#include <protozero/pbf_builder.hpp>
#include <unordered_map>

#include "tool/reader/analysis/call_tree.h"
#include "tool/reader/analysis/outline.h"
#include "tool/reader/io/text.h"
#include "tool/reader/print/export.h"
#include "tool/reader/trace/labels.h"

namespace ftrace::reader {
namespace {

using protozero::pbf_builder;
using protozero::pbf_tag_type;

// The field numbers are from pprof's profile.proto.
enum class ProfileField : pbf_tag_type {
  kSampleType = 1,
  kSample = 2,
  kMapping = 3,
  kLocation = 4,
  kFunction = 5,
  kString = 6,
  kTimeNanos = 9,
  kDurationNanos = 10,
};
enum class TypeField : pbf_tag_type { kType = 1, kUnit = 2 };
enum class SampleField : pbf_tag_type { kLocations = 1, kValues = 2 };
enum class MappingField : pbf_tag_type {
  kId = 1,
  kFile = 5,
  kBuildId = 6,
  kHasFunctions = 7,
  kHasFiles = 8,
  kHasLines = 9,
};
enum class LocationField : pbf_tag_type { kId = 1, kMapping = 2, kLine = 4 };
enum class LineField : pbf_tag_type { kFunction = 1, kLine = 2 };
enum class FunctionField : pbf_tag_type { kId = 1, kName = 2, kFile = 4, kStartLine = 5 };

// The stores that take profiles expect them gzipped.
class GzipOutput {
 public:
  explicit GzipOutput(Output& out) : out_(out) {
    constexpr int kGzipWindowBits = 16 + MAX_WBITS;
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindowBits, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  GzipOutput(const GzipOutput&) = delete;
  GzipOutput& operator=(const GzipOutput&) = delete;
  ~GzipOutput() { deflateEnd(&stream_); }

  void write(std::string_view bytes, int flush = Z_NO_FLUSH) {
    constexpr size_t kRoomBytes = 4096;
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = bytes.size();
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(out_.reserve(kRoomBytes));
      stream_.avail_out = kRoomBytes;
      deflate(&stream_, flush);
      out_.commit(reinterpret_cast<char*>(stream_.next_out));
    } while (stream_.avail_out == 0);
  }

 private:
  Output& out_;
  z_stream stream_ = {};
};

// A profile's fields may come in any order, so each is written as soon as it is known.
class ProfileWriter {
 public:
  ProfileWriter(const Selection& selection, const Labels& labels, Output& out)
      : trace_(selection.trace()), window_(selection.window()), labels_(labels), out_(out) {
    string_id("");
  }

  void write(const CallTree& tree) {
    // pprof shows the last type unless it is told otherwise.
    put_sample_type("calls", "count");
    const char* clock = trace_.basis == TimeBasis::kCpu ? "cpu" : "wall";
    if (trace_.has_durations) put_sample_type(clock, "nanoseconds");
    put_mappings();
    std::vector<uint64_t> chain;  // from the outermost call
    tree.walk([&](NodeId id) {
      const Node& node = tree.nodes[id];
      chain.resize(node.depth - 1);
      chain.push_back(location_id(tree, node));
      put_sample(node, chain);
      return true;
    });
    put_times();
    out_.write({}, Z_FINISH);
  }

 private:
  template <typename Field, typename Fill>
  void put(ProfileField field, Fill fill) {
    std::string bytes;
    {
      pbf_builder<ProfileField> profile(bytes);
      pbf_builder<Field> message(profile, field);
      fill(message);
    }
    out_.write(bytes);
  }

  int64_t string_id(std::string_view text) {
    const auto [entry, is_new] = strings_.try_emplace(std::string(text), strings_.size());
    if (is_new) {
      std::string bytes;
      pbf_builder<ProfileField>(bytes).add_string(ProfileField::kString, entry->first);
      out_.write(bytes);
    }
    return entry->second;
  }

  void put_sample_type(std::string_view type, std::string_view unit) {
    put<TypeField>(ProfileField::kSampleType, [&](auto& message) {
      message.add_int64(TypeField::kType, string_id(type));
      message.add_int64(TypeField::kUnit, string_id(unit));
    });
  }

  // The mappings say that all is named already, so pprof does not look for the program.
  void put_mappings() {
    const std::vector<Module>& modules = trace_.symbols.modules();
    for (size_t id = 1; id < modules.size(); id++) {
      put<MappingField>(ProfileField::kMapping, [&](auto& message) {
        message.add_uint64(MappingField::kId, id);
        message.add_int64(MappingField::kFile, string_id(printable(modules[id].path)));
        message.add_int64(MappingField::kBuildId, string_id(hex_text(modules[id].build_id)));
        message.add_bool(MappingField::kHasFunctions, true);
        message.add_bool(MappingField::kHasFiles, true);
        message.add_bool(MappingField::kHasLines, true);
      });
    }
  }

  // Each function has one location, with the same id. With --by, each of its values has one.
  uint64_t location_id(const CallTree& tree, const Node& node) {
    const uint64_t key = uint64_t{node.example} << 32 | node.name;
    const auto [entry, is_new] = locations_.try_emplace(key, locations_.size() + 1);
    const uint64_t id = entry->second;
    if (!is_new) return id;
    const SourcePlace place =
        trace_.symbols.functions()[node.name].source().value_or(SourcePlace());
    put<FunctionField>(ProfileField::kFunction, [&](auto& message) {
      message.add_uint64(FunctionField::kId, id);
      message.add_int64(FunctionField::kName,
                        string_id(tree.with_values(node, labels_[node.name])));
      message.add_int64(FunctionField::kFile, string_id(printable(place.path)));
      message.add_int64(FunctionField::kStartLine, place.line);
    });
    put<LocationField>(ProfileField::kLocation, [&](auto& message) {
      message.add_uint64(LocationField::kId, id);
      message.add_uint64(LocationField::kMapping, trace_.symbols.symbol(node.symbol).module);
      pbf_builder<LineField> line(message, LocationField::kLine);
      line.add_uint64(LineField::kFunction, id);
      line.add_int64(LineField::kLine, place.line);
    });
    return id;
  }

  void put_sample(const Node& node, const std::vector<uint64_t>& chain) {
    const uint64_t values[] = {node.calls, trace_.has_durations ? node.self_ns : 0};
    if (values[0] == 0 && values[1] == 0) return;
    put<SampleField>(ProfileField::kSample, [&](auto& message) {
      message.add_packed_uint64(SampleField::kLocations, chain.rbegin(), chain.rend());
      message.add_packed_uint64(SampleField::kValues, values,
                                values + (trace_.has_durations ? 2 : 1));
    });
  }

  void put_times() {
    uint64_t end_ns = 0;
    for (const Process& process : trace_.processes) end_ns = std::max(end_ns, process.end_ns);
    const uint64_t start_ns = std::min(window_.from_ns, end_ns);
    std::string bytes;
    pbf_builder<ProfileField> profile(bytes);
    profile.add_uint64(ProfileField::kTimeNanos, trace_.header.origin_realtime_ns + start_ns);
    profile.add_uint64(ProfileField::kDurationNanos, std::min(window_.to_ns, end_ns) - start_ns);
    out_.write(bytes);
  }

  const Trace& trace_;
  Window window_;
  const Labels& labels_;
  GzipOutput out_;
  std::unordered_map<std::string, int64_t> strings_;
  std::unordered_map<uint64_t, uint64_t> locations_;
};

}  // namespace

void export_pprof(const Selection& selection, Output& out, const ValueChoice& choice) {
  const CallTree tree = build_merged_tree(selection, choice);
  std::vector<NameId> names;
  list_names(tree, {}, names);
  const Labels labels(selection.trace().symbols.functions(), names, selection.name_style());
  ProfileWriter(selection, labels, out).write(tree);
}

}  // namespace ftrace::reader

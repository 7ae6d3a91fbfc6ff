// The tables that say where a module's sleds are. Each kind of table is a SiteSource. Objects with
// no table have their entry sleds found through the symbol table, in discover.cc.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "ftrace/abi/services.h"
#include "ftrace/arch/code.h"
#include "ftrace/program/image.h"

namespace ftrace {

// A place where a table says that there is a sled. Its bytes have yet to be checked.
struct Site {
  uintptr_t address;
  uintptr_t function;  // Where its function starts, or 0 if that is the previous site's function.
  SledKind kind;
  SledShape shape;
};

class SiteSource {
 public:
  virtual size_t size() const = 0;
  // Nothing for a record of a kind or version that this release does not know.
  virtual std::optional<Site> at(size_t index) const = 0;

 protected:
  ~SiteSource() = default;
};

// The table that our assembler wrapper writes.
class SledTable final : public SiteSource {
 public:
  SledTable(const Image& image, Table<SledRecord> table) : image_(image), table_(table) {}

  size_t size() const override { return table_.size(); }
  std::optional<Site> at(size_t index) const override;

 private:
  const Image& image_;
  Table<SledRecord> table_;
};

// The table that clang writes for XRay.
class XrayTable final : public SiteSource {
 public:
  XrayTable(const Image& image, Table<XrayRecord> table) : image_(image), table_(table) {}

  size_t size() const override { return table_.size(); }
  std::optional<Site> at(size_t index) const override;

 private:
  const Image& image_;
  Table<XrayRecord> table_;
};

// The address that a table's field points at, by its distance from that field.
template <typename Offset>
uintptr_t target_of(const Offset& field) {
  return reinterpret_cast<uintptr_t>(&field) + field;
}

}  // namespace ftrace

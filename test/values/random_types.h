// Random types of C and C++, and random values of them, as source text.
#pragma once

#include <cstdint>
#include <deque>
#include <random>
#include <string>
#include <vector>

namespace ftrace::test {

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  uint64_t any() { return engine_(); }
  size_t below(size_t limit) { return engine_() % limit; }
  bool one_in(size_t count) { return below(count) == 0; }

 private:
  std::mt19937_64 engine_;
};

struct RandomType {
  enum class Kind {
    kSigned,
    kUnsigned,
    kBool,
    kChar,
    kEnum,
    kFloat,
    kWide,
    kPointer,
    kText,
    kString,
    kView,
    kStruct,
    kArray
  };
  struct Field {
    std::string name;
    const RandomType* type;
    int bits = 0;  // Of a bit-field.
  };

  std::string name;
  Kind kind;
  int bits = 0;
  std::vector<Field> fields = {};  // An array's have no names.
  bool is_trivial = true;

  bool is_number() const { return kind <= Kind::kWide; }
  size_t leaves() const;
  int depth() const;
  // The expression for each number or string in it, with its type.
  void add_leaves(const std::string& self,
                  std::vector<std::pair<std::string, const RandomType*>>& all) const;
  // Statements that print it as the log does.
  std::string printing(const std::string& self) const;
  std::string value(Dice& dice, int field_bits = 0) const;
};

class RandomTypes {
 public:
  RandomTypes(Dice& dice, bool is_cxx);

  // Their definitions, and the functions that printing() calls.
  const std::string& source() const { return source_; }
  const RandomType& any();
  const RandomType& named(const std::string& name) const;

 private:
  const RandomType& member_type();
  void add_struct(int number);

  Dice& dice_;
  const bool is_cxx_;
  std::deque<RandomType> types_;
  std::deque<RandomType> arrays_;
  size_t scalars_ = 0;
  std::string source_;
};

}  // namespace ftrace::test

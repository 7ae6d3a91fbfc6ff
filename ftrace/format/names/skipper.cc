#include "ftrace/format/names/skipper.h"

#include "ftrace/format/names/vocabulary.h"

namespace ftrace::mangling {

using enum Goal;

void Skipper::step(Goal goal) {
  switch (goal) {
    case kNothing:
      return;
    case kEnd:
      return in_.expect('E');
    case kUnderscore:
      return in_.expect('_');
    case kCandidate:
      return count_candidate(Candidate::kType);
    case kName:
      return name();
    case kComponents:
      return component();
    case kAfterComponent:
      if (in_.peek() != 'E') count_candidate(Candidate::kPrefix);
      return component();
    case kUnqualifiedName:
      return unqualified_name();
    case kIdentifier:
      in_.identifier();
      return;
    case kAbiTags:
      return in_.skip_abi_tags();
    case kOrdinal:
      in_.ordinal();
      return;
    case kLocalEntity:
      return local_entity();
    case kDiscriminator:
      return in_.skip_discriminator();
    case kType:
      return type();
    case kFunctionType:
      return function_type();
    case kParameters:
      return parameter();
    case kArgument:
      return argument();
    case kArguments:
      return repeat(kArgument, kArguments, 'E');
    case kArgumentsOfCandidate:
      if (in_.peek() == 'I') count_candidate(Candidate::kType);
      [[fallthrough]];
    case kOptionalArguments:
      if (in_.take('I')) then(kArguments);
      return;
    case kExpression:
      return expression();
    case kExpressions:
      return repeat(kExpression, kExpressions, 'E');
    case kLiteralValue:
      while (!in_.failed() && in_.next() != 'E') continue;
      return;
    case kOperatorCode:
      in_.next();
      in_.next();
      return;
    case kCastOperands:
      return then(in_.take('_') ? kExpressions : kExpression);
    case kPlacement:
      return repeat(kExpression, kPlacement, '_');
    case kInitializer:
      return repeat(kExpression, kNothing, 'E');
    case kScopes:
      return in_.take('E') ? then(kExpression) : then(kIdentifier, kOptionalArguments, kScopes);
    case kRequiresParameters:
      return repeat(kType, kRequiresParameters, '_');
    case kRequirements:
      return requirement();
  }
}

void Skipper::name() {
  begin();
  if (in_.take('N')) {
    in_.skip_qualifiers();
    in_.take_any("ROH");
    begin();
    then(kComponents);
  } else if (in_.take('Z')) {
    then(kName, kParameters, kLocalEntity);
  } else if (in_.take("St") || in_.peek() != 'S' || substitution()) {
    then(kUnqualifiedName, kArgumentsOfCandidate);
  } else {
    then(kOptionalArguments);
  }
}

void Skipper::component() {
  while (in_.peek() == 'S') substitution();
  in_.take('M');
  if (in_.take('E')) return;
  then(kAfterComponent);
  if (in_.take('I')) {
    then(kArguments);
  } else if (in_.peek() == 'T') {
    in_.skip_template_parameter();
  } else if (in_.take("Dt") || in_.take("DT")) {
    then(kExpression, kEnd);
  } else {
    unqualified_name();
  }
}

void Skipper::unqualified_name() {
  while (in_.take('W')) {  // the module that the name belongs to
    in_.take('P');
    in_.identifier();
    if (candidates_ < 64) modules_ |= uint64_t{1} << candidates_;
    count_candidate(Candidate::kModule);
  }
  in_.take_any("LF");
  if (is_digit(in_.peek()) || in_.take("li")) {
    in_.identifier();
  } else if (in_.take("Ul")) {
    return then(kParameters, kOrdinal, kAbiTags);
  } else if (in_.take("Ut")) {
    in_.ordinal();
  } else if (in_.take("cv")) {
    return then(kType, kAbiTags);
  } else if (in_.take("CI")) {
    in_.next();
    return then(kType, kAbiTags);
  } else if (in_.take("DC")) {
    return then(kParameters);
  } else if (in_.take_any("CD")) {
    in_.next();
  } else {
    in_.take("on");
    const char first = in_.next();
    if (find_operator(first, in_.next()) == nullptr) in_.fail();
  }
  in_.skip_abi_tags();
}

void Skipper::local_entity() {
  then(kDiscriminator);
  if (in_.take('s')) return;
  if (in_.take('d')) in_.ordinal();
  then(kName);
}

// Candidates have their true numbers only when the symbol is read from its start.
bool Skipper::substitution() {
  in_.expect('S');
  const size_t index = in_.take_any("tabsiod") ? SIZE_MAX : in_.substitution_index();
  in_.skip_abi_tags();
  return wanted_ != SIZE_MAX && index < 64 && (modules_ >> index & 1) != 0;
}

void Skipper::type() {
  begin();
  const char code = in_.peek();
  if (is_digit(code) || code == 'N' || in_.sees("St") || in_.sees("Ul") || in_.sees("Ut")) {
    return then(kName, kCandidate);
  }
  switch (code) {
    case 'S':
      if (substitution()) return then(kUnqualifiedName, kArgumentsOfCandidate, kCandidate);
      if (in_.take('I')) then(kArguments, kCandidate);
      return;
    case 'r':
    case 'V':
    case 'K':
      in_.skip_qualifiers();
      // A function type and its qualifiers make one candidate, not two.
      return then(in_.peek() == 'F' || in_.sees("Do") ? kFunctionType : kType, kCandidate);
    case 'F':
      return then(kFunctionType, kCandidate);
    case 'T':
      return type_after_t();
    case 'D':
      return type_after_d();
    case 'Z':
    case 'W':
    case 'L':
      return then(kName, kCandidate);
    default:
      break;
  }
  in_.next();
  switch (code) {
    case 'P':
    case 'R':
    case 'O':
    case 'C':
    case 'G':
      return then(kType, kCandidate);
    case 'M':
      return then(kType, kType, kCandidate);
    case 'A':
      then(kType, kCandidate);
      return dimension();
    case 'U':
      in_.identifier();
      return then(kOptionalArguments, kType, kCandidate);
    case 'u':
      return then(kIdentifier, kOptionalArguments, kCandidate);
    default:
      if (!is_lower(code)) in_.fail();
  }
}

void Skipper::type_after_d() {
  const char code = in_.peek(1);
  if (code == 'o' || code == 'O' || code == 'w' || code == 'x') {
    return then(kFunctionType, kCandidate);
  }
  in_.next();
  in_.next();
  switch (code) {
    case 'p':
      return then(kType, kCandidate);
    case 't':
    case 'T':
      return then(kExpression, kEnd, kCandidate);
    case 'k':
    case 'K':
      return then(kName);
    case 'v':
      in_.take('_');
      then(kType, kCandidate);
      return dimension();
    case 'B':
    case 'U':
      return dimension();
    case 'F':
      in_.number();
      in_.next();
      return;
    default:
      if (!is_lower(code)) in_.fail();
  }
}

// A template parameter, the declaration of one, or a class named with its keyword.
void Skipper::type_after_t() {
  if (!is_lower(in_.peek(1))) {
    in_.skip_template_parameter();
    return then(kArgumentsOfCandidate, kCandidate);
  }
  in_.next();
  switch (in_.next()) {
    case 'y':
      return;
    case 'n':
    case 'p':
      return then(kType);
    case 't':
      return then(kParameters);
    case 'k':
      return then(kName);
    default:
      return then(kName, kCandidate);
  }
}

void Skipper::dimension() {
  in_.number();
  if (!in_.take('_')) then(kExpression, kUnderscore);
}

void Skipper::function_type() {
  if (in_.take("DO")) return then(kExpression, kEnd, kFunctionType);
  if (in_.take("Dw")) return then(kParameters, kFunctionType);
  in_.take("Do");
  in_.take("Dx");
  in_.expect('F');
  in_.take('Y');
  then(kParameters);
}

void Skipper::parameter() {
  if (in_.take('E') || in_.take("RE") || in_.take("OE")) return;
  if (in_.take("Ua")) return then(kIdentifier, kOptionalArguments, kParameters);
  then(in_.take('Q') ? kExpression : kType, kParameters);
}

void Skipper::argument() {
  if (in_.take('X')) return then(kExpression, kEnd);
  if (in_.take_any("JI")) return then(kArguments);
  then(in_.peek() == 'L' || in_.take('Q') ? kExpression : kType);
}

void skip(Cursor& in, Goal goal, Dialect dialect) { Skipper(in, dialect).run(goal); }

Candidate find_candidate(std::string_view name, size_t index, Dialect dialect) {
  Cursor in(name);
  Skipper skipper(in, dialect, index);
  skipper.run(kName);
  if (skipper.found().text.empty()) skipper.run(kParameters);
  return skipper.found();
}

}  // namespace ftrace::mangling

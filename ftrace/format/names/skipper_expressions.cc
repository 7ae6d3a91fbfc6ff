// The grammar of expressions, which stand in template arguments and in decltype.
#include "ftrace/format/names/skipper.h"
#include "ftrace/format/names/vocabulary.h"

namespace ftrace::mangling {

using enum Goal;

namespace {

// The expressions that are not an operator followed by its operands.
struct Form {
  char code[3];
  Goal parts[3];
};

constexpr Form kForms[] = {
    {"cl", {kExpressions}},
    {"cp", {kExpressions}},
    {"il", {kExpressions}},
    {"pi", {kExpressions}},
    {"tl", {kType, kExpressions}},
    {"cv", {kType, kCastOperands}},
    {"nw", {kPlacement, kType, kInitializer}},
    {"na", {kPlacement, kType, kInitializer}},
    {"dc", {kType, kExpression}},
    {"sc", {kType, kExpression}},
    {"cc", {kType, kExpression}},
    {"rc", {kType, kExpression}},
    {"so", {kType, kExpression, kLiteralValue}},
    {"mc", {kType, kExpression, kLiteralValue}},
    {"ti", {kType}},
    {"st", {kType}},
    {"at", {kType}},
    {"te", {kExpression}},
    {"sz", {kExpression}},
    {"az", {kExpression}},
    {"nx", {kExpression}},
    {"tw", {kExpression}},
    {"sp", {kExpression}},
    {"sZ", {kExpression}},
    {"gs", {kExpression}},
    {"tr", {}},
    {"sP", {kArguments}},
    {"fl", {kOperatorCode, kExpression}},
    {"fr", {kOperatorCode, kExpression}},
    {"fL", {kOperatorCode, kExpression, kExpression}},
    {"fR", {kOperatorCode, kExpression, kExpression}},
    {"di", {kIdentifier, kExpression}},
    {"dx", {kExpression, kExpression}},
    {"dX", {kExpression, kExpression, kExpression}},
    {"on", {kUnqualifiedName, kOptionalArguments}},
    {"dn", {kType}},
    {"rq", {kRequirements}},
    {"rQ", {kRequiresParameters, kRequirements}},
};

}  // namespace

void Skipper::expression() {
  if (in_.take('L')) {
    if (!in_.take("_Z") && !in_.take('Z')) return then(kType, kLiteralValue);
    if (in_.take("TI") || in_.take("TA")) return then(kArguments);
    then(kName, kParameters);
  } else if (in_.peek() == 'T') {
    in_.skip_template_parameter();
    then(kOptionalArguments);
  } else if (is_digit(in_.peek())) {
    then(kUnqualifiedName, kOptionalArguments);
  } else if (in_.take("sr")) {
    const bool closed = dialect_ == Dialect::kClosedScopes && is_digit(in_.peek());
    closed ? then(kScopes) : then(kType, kExpression);
  } else if (in_.sees("fp") || (in_.sees("fL") && is_digit(in_.peek(2)))) {
    if (in_.take("fL")) in_.number();
    in_.take('f');
    in_.expect('p');
    in_.skip_qualifiers();
    if (!in_.take('T')) in_.ordinal();
  } else if (in_.take('u')) {
    then(kIdentifier, kArguments);
  } else {
    operation();
  }
}

void Skipper::operation() {
  for (const Form& form : kForms) {
    if (in_.take(form.code)) return then(form.parts[0], form.parts[1], form.parts[2]);
  }
  const char first = in_.next();
  const Operator* found = find_operator(first, in_.next());
  if (found == nullptr) return in_.fail();
  in_.take('_');  // marks ++ and -- as prefixes
  for (int i = 0; i < found->operands; i++) then(kExpression);
}

void Skipper::requirement() {
  switch (in_.next()) {
    case 'E':
      return;
    case 'X':
    case 'Q':
      return then(kExpression, kRequirements);
    case 'T':
      return then(kType, kRequirements);
    case 'R':
      return then(kName, kRequirements);
    case 'N':
      return then(kRequirements);
    default:
      return in_.fail();
  }
}

}  // namespace ftrace::mangling

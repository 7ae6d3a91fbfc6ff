#include "ftrace/plans/bridges.h"

#include <algorithm>
#include <cerrno>

#include "ftrace/arch/code.h"
#include "ftrace/base/system.h"
#include "ftrace/patch/code_writer.h"
#include "ftrace/plans/unwinding.h"

namespace ftrace::plans {

long Bridges::make(const Image& image, std::span<uintptr_t> stubs) {
  page_ = reserve_code_near(image.start(), image.end(), arch::kPageBytes);
  if (page_ == 0) return -ENOMEM;
  ThunkWriter writer({reinterpret_cast<char*>(page_), arch::kPageBytes}, page_);
  for (uintptr_t& stub : stubs) stub = writer.bridge(stub, image.start(), image.end(), false);
  const long error = make_executable(writer.code());
  if (error != 0 || writer.code().empty()) {
    free();
  } else {
    describe_thunks(page_, arch::kPageBytes);
  }
  return error;
}

void Bridges::free() {
  forget_code(page_);
  sys::unmap(reinterpret_cast<void*>(page_), arch::kPageBytes);
  page_ = 0;
}

}  // namespace ftrace::plans

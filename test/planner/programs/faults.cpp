// Throws from the handler of a fault, at an instruction that a plan moves. Build it with
// -fnon-call-exceptions.

#include <csignal>
#include <cstdio>

namespace {

[[gnu::noinline]] int load(const volatile int* from) { return *from; }

[[gnu::noinline]] int load_or_catch(const volatile int* from) {
  try {
    return *from;
  } catch (const int thrown) {
    return thrown;
  }
}

}  // namespace

int main(int argc, char** /*argv*/) {
  struct sigaction action = {};
  action.sa_flags = SA_NODEFER;
  action.sa_handler = [](int) { throw 7; };
  sigaction(SIGSEGV, &action, nullptr);
  const auto* nowhere = reinterpret_cast<const int*>(static_cast<long>(argc) * sizeof(int));
  try {
    printf("%d\n", load_or_catch(nowhere));
    load(nowhere);
  } catch (const int thrown) {
    printf("%d again\n", thrown);
  }
}

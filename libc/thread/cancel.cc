// A thread's wishes about being cancelled. Nothing cancels one, so they are only kept.

#include <errno.h>
#include <pthread.h>

namespace {

__thread int state = PTHREAD_CANCEL_ENABLE;
__thread int type = PTHREAD_CANCEL_DEFERRED;

// Each setting has two values, 0 and 1.
int change(int& setting, int value, int* old) {
  if (value != 0 && value != 1) return EINVAL;
  if (old) *old = setting;
  setting = value;
  return 0;
}

}  // namespace

int pthread_setcancelstate(int value, int* old) { return change(state, value, old); }
int pthread_setcanceltype(int value, int* old) { return change(type, value, old); }

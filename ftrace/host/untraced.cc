// With api.cc, the API for a program that has no runtime, but links objects that call it.

#include "ftrace/host/api.h"

const ftrace::Services* ftrace::find_services(bool /*may_load*/) { return nullptr; }

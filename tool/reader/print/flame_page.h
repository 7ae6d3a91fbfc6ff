// The style and the script of a flame graph, which build/web.mk builds from flame_page/.
#pragma once

extern "C" {
extern const char kFlameStyle[];
extern const char kFlameScript[];
}

/* A kernel of the host plugin can read the host's memory, so the right values prove nothing. Each
   region also reports the addresses that it saw. */
#include <stdint.h>

#include "../cases/check.h"

#define ADDRESS(pointer) ((uintptr_t)(pointer))
#define CHECK_DEVICE(seen, host) CHECK((seen) != ADDRESS(host) && (seen) == ADDRESS(ON_DEVICE(host)))
/* For storage that has left the device again. */
#define CHECK_MOVED(seen, host) CHECK((seen) != ADDRESS(host) && !MAPPED(host))

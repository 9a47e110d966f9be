/* The workload of this name, packed by hand: the rows and their values travel in one buffer. */
enum { ROWS = 3000, LONGEST = 8 };
typedef struct { int len; double scale; double *values; } Row;

#ifdef __NVPTX__
__attribute__((nvptx_kernel)) void add_scale(Row *rows) { rows[ROWS - 1].values[0] += rows[0].scale; }
#else
#include <string.h>

#include "driver.h"

typedef struct { Row rows[ROWS]; double values[ROWS * LONGEST]; } Packed;
static Row *all;
static Packed *pinned, *on_device;
static void *kernel;

static void setup(void) {
  all = calloc(ROWS, sizeof *all);
  for (int i = 0; i < ROWS; i++) {
    all[i].len = 1 + i % LONGEST;
    all[i].scale = 2;
    all[i].values = calloc(all[i].len, sizeof(double));
  }
  start_gpu();
  pinned = allocate_pinned(sizeof(Packed)), on_device = allocate_on_device(sizeof(Packed));
  kernel = load_kernel("add_scale");
}
static void step(void) {
  size_t used = 0;
  for (int i = 0; i < ROWS; used += all[i++].len) {
    pinned->rows[i] = (Row){all[i].len, all[i].scale, on_device->values + used};
    memcpy(pinned->values + used, all[i].values, all[i].len * sizeof(double));
  }
  size_t size = sizeof pinned->rows + used * sizeof(double);
  copy_in(on_device, pinned, size);
  launch(kernel, 1, 1, &on_device, sizeof on_device);
  copy_back(pinned, on_device, size);
  wait_for_gpu();
  used = 0;
  for (int i = 0; i < ROWS; used += all[i++].len) {
    all[i].len = pinned->rows[i].len, all[i].scale = pinned->rows[i].scale;
    memcpy(all[i].values, pinned->values + used, all[i].len * sizeof(double));
  }
}
static int check(long steps) { return all[ROWS - 1].values[0] == 2.0 * steps; }
#include "../../workloads/workload.h"
#endif

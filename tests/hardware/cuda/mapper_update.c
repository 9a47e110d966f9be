/* The workload of this name, packed by hand: one buffer goes in, and a kernel scatters it. */
enum { N = 2000, MEMBERS = 6, THREADS = 128 };
typedef struct { double motion[MEMBERS]; int id; char tag[60]; } Particle;

#ifdef __NVPTX__
__attribute__((nvptx_kernel)) void scatter(Particle *particles, const double *packed) {
  int i = __nvvm_read_ptx_sreg_ctaid_x() * THREADS + __nvvm_read_ptx_sreg_tid_x();
  if (i < N * MEMBERS) particles[i / MEMBERS].motion[i % MEMBERS] = packed[i];
}
#else
#include <string.h>

#include "driver.h"

enum { PACKED_BYTES = N * MEMBERS * sizeof(double) };
static Particle *all;
static double *pinned;
static struct { Particle *particles; double *packed; } on_device;
static void *kernel;

static void setup(void) {
  all = calloc(N, sizeof *all);
  start_gpu();
  pinned = allocate_pinned(PACKED_BYTES), on_device.packed = allocate_on_device(PACKED_BYTES);
  on_device.particles = allocate_on_device(N * sizeof *all);
  kernel = load_kernel("scatter");
  copy_in(on_device.particles, all, N * sizeof *all);
  wait_for_gpu();
}
static void step(void) {
  all[N - 1].motion[MEMBERS - 1] += 1;
  all[N - 1].id += 1;
  for (int i = 0; i < N; i++) memcpy(pinned + i * MEMBERS, all[i].motion, sizeof all[i].motion);
  copy_in(on_device.packed, pinned, PACKED_BYTES);
  launch(kernel, (N * MEMBERS + THREADS - 1) / THREADS, THREADS, &on_device, sizeof on_device);
  wait_for_gpu();
}
static int check(long steps) {
  all[N - 1].motion[MEMBERS - 1] = -1;
  copy_back(all, on_device.particles, N * sizeof *all);
  wait_for_gpu();
  return all[N - 1].motion[MEMBERS - 1] == steps && all[N - 1].id == 0;
}
#include "../../workloads/workload.h"
#endif

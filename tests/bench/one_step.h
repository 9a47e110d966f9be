/* Takes the place of workload.h when a step is counted, not timed. */
#include <stdio.h>

void __tgt_set_info_flag(unsigned flags);

int main(void) {
  setup();
  step();
  /* The runtime logs each copy from here on, and count_entries.c starts to count. */
  __tgt_set_info_flag(0x20);
  step();
  return 0;
}

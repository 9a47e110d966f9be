/* The message still names what the user wrote after members have been merged. */
#include "stop.h"

struct Box { int width, height, depth; };

int main(void) {
  struct Box box = {1, 2, 3};
  before();
#pragma omp target enter data map(present, to: box.width, box.height) /* stops: present | box.width */
  return after();
}

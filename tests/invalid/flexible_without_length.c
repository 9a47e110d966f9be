/* A flexible array member has no length of its own. */
struct Message { int length; short words[]; };

int main(void) {
  struct Message *m = 0;
#pragma omp target update to(m->words[0:]) /* error */
  return 0;
}

/* Every bad item of a mapper is reported at once, whoever finds it. */
struct Row { int len; int *cells; char tag[4]; };
#pragma omp declare mapper(struct Row r) \
    map(r.cells[0:length]) /* error */ \
    map(r.tag[2:4]) /* error */ \
    map(((struct Row *)r.cells)[0:1]) /* error */

int main(void) { return 0; }

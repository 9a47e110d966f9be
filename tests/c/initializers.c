/* Each initialiser is checked twice: as static data, and as stores to the stack. */
#include <string.h>
#include "../cases/check.h"

struct Point { int x, y; };
struct Path { char name[4]; struct Point points[2]; union { char c; double d; }; unsigned lo : 3, : 2, hi : 9; };

int table[] = {10, 20, 30};
int tentative;
int tentative;
extern int table[];
static int twice(int x) { return 2 * x; }
static struct Point *origin = &(struct Point){.y = 8};
static const int count = 2;

#define DEFINE_AND_CHECK(storage)                                                                  \
  {                                                                                                \
    storage int grid[2][3] = {1, 2, 3, {4}}, sparse[] = {[4] = 1, 2, [1] = 7}, braced = {3};       \
    storage struct Path flat = {"abcd", 1, 2, 3, 4, 'c', 5, 300};                                  \
    storage struct Path named = {.points[1].x = 5, 6, .d = 0.5, .hi = 511, .name = {"x"}};         \
    storage struct Point again[] = {[0] = {1, 2}, [0] = {3}, {.y = 4}};                            \
    storage char text[] = "a\0b" "\x41\101é", padded[6] = "hi", words[][3] = {"ab", "c"};          \
    storage const char *names[] = {"one", 0, "three" + 1};                                         \
    storage struct { char c; int *at; int (*f)(int); long n; } links = {1, &table[2], twice, -1};  \
    storage float ratio = 1 / 4.0;                                                                 \
    storage int wide[] = L"aé", zeros[100] = {0};                                                  \
    CHECK(grid[0][2] == 3 && grid[1][0] == 4 && grid[1][2] == 0 && braced == 3);                   \
    CHECK(sizeof sparse == 24 && sparse[5] == 2 && sparse[1] == 7 && sparse[0] == 0);              \
    CHECK(flat.name[3] == 'd' && flat.points[0].x == 1 && flat.points[1].y == 4);                  \
    CHECK(flat.c == 'c' && flat.lo == 5 && flat.hi == 300);                                        \
    CHECK(named.points[1].y == 6 && named.d == 0.5 && named.hi == 511 && named.lo == 0);           \
    CHECK(strcmp(named.name, "x") == 0 && again[0].x == 3 && again[0].y == 0 && again[1].y == 4);  \
    CHECK(sizeof text == 8 && memcmp(text, "a\0bAA\xc3\xa9", 8) == 0 && padded[5] == 0);           \
    CHECK(sizeof words == 6 && words[1][0] == 'c' && !names[1] && strcmp(names[2], "hree") == 0);  \
    CHECK(links.c == 1 && *links.at == 30 && links.f(4) == 8 && links.n == -1 && ratio == 0.25);   \
    CHECK(sizeof wide == 12 && wide[1] == 233 && zeros[99] == 0);                                  \
  }

int main(void) {
  DEFINE_AND_CHECK(static)
  DEFINE_AND_CHECK(auto)
  CHECK(sizeof table == 12 && tentative == 0 && origin->y == 8 && *&count == 2);

  struct Point p = {table[0], table[1]}, pair[] = {p, {p.y, p.x}};
  struct Ring { struct Ring *next; } ring = {&ring};
  CHECK(pair[0].y == 20 && pair[1].y == 10 && ring.next == &ring);
  for (int i = 0; i < 2; i++) {
    int *fresh = (int[3]){i};
    CHECK(fresh[0] == i && fresh[2] == 0);
    fresh[2] = 9;
  }
  p = (struct Point){p.y, p.x};
  CHECK(p.x == 20 && p.y == 10);
  return done();
}

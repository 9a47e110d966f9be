/* Structs, unions, enums, bit-fields and the attributes that change a layout. */
#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include "../cases/check.h"

struct Shape {
  char kind;
  union {
    struct { short width, height; };
    double radius;
  };
  struct Shape *next;
};
struct __attribute__((packed)) Wire { char tag; int id[2]; double level; };
typedef struct { char tag; long count; } __attribute__((packed, aligned(4))) Tail;
struct Lanes { char name; alignas(32) float lane[2]; _Alignas(long) char last; };
struct Flags { unsigned a : 3; int b : 5; int : 0; _Bool c : 1; unsigned long wide : 60; char z; };
struct __attribute__((packed)) Straddle { unsigned char low : 7; long all : 64; };
#pragma pack(push, 2)
struct Capped { char c; double d; };
#pragma pack(pop)
struct Message { int length; short words[]; };
struct Wide { char c; long double value; };
enum Level { LOW = -1, MIDDLE, HIGH = MIDDLE + 5 };
enum Huge { HUGE_ONE = 1L << 40 };

_Static_assert(offsetof(struct Shape, height) == 10 && sizeof(struct Shape) == 24, "anonymous");
_Static_assert(sizeof(struct Wire) == 17 && offsetof(struct Wire, id[1]) == 5, "packed");
_Static_assert(sizeof(Tail) == 12 && alignof(Tail) == 4 && sizeof(struct Wide) == 32, "aligned");
_Static_assert(offsetof(struct Lanes, last) == 40 && sizeof(struct Lanes) == 64, "alignas");
_Static_assert(sizeof(enum Level) == 4 && sizeof(enum Huge) == 8 && HIGH == 5, "enums");
_Static_assert(sizeof(struct Capped) == 10 && alignof(struct Message) == 4, "pack");

static struct Lanes global;

int main(void) {
  struct Shape a = {'r'}, b;
  a.width = 3, a.height = 4, a.next = &b;
  b = a;
  b.width++;
  CHECK(a.width == 3 && a.next->width == 4 && b.next->height == 4 && (a.kind ? b : a).width == 4);

  union { float real; uint32_t bits; } pun = {1.0f};
  CHECK_EQ(pun.bits, 0x3f800000);

  struct Wire wire = {'w', {1, 2}, 0.5};
  wire.id[1] += 5, wire.level *= 4;
  CHECK(wire.id[1] == 7 && wire.level == 2);

  struct Lanes local;
  alignas(128) char line;
  CHECK((uintptr_t)&local % 32 == 0 && (uintptr_t)&global % 32 == 0 && (uintptr_t)&line % 128 == 0);

  struct Flags flags = {7, -16, 2, 1UL << 59, 'z'};
  CHECK(flags.a == 7 && flags.b == -16 && flags.c == 1 && flags.wide == 1UL << 59);
  CHECK(++flags.a == 0 && (flags.b = 17) == -15 && flags.a - 1 < 0 && flags.z == 'z');
  struct Straddle straddle = {127, INT64_MIN + 5};
  straddle.all += 1;
  CHECK(straddle.low == 127 && straddle.all == INT64_MIN + 6);

  struct Message *message = malloc(sizeof *message + 3 * sizeof(short));
  message->words[2] = 9;
  CHECK(sizeof *message == 4 && ((short *)message)[4] == 9);
  free(message);

  enum Level level = LOW;
  CHECK(level < 0);
  {
    struct Shape { char only; };
    CHECK_EQ(sizeof(struct Shape), 1);
  }
  return done();
}

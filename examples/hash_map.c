/* A hash map that lives on the device: a fixed number of slots, chained through `next` from the
   buckets' heads. Each kernel inserts, finds or erases on many threads at once, and the host moves
   everything to a larger map when it fills up. One map(table) deep-copies all five views. */
#include <stdio.h>
#include <stdlib.h>

typedef struct { unsigned *data; int size; } Words;
typedef struct { int *data; int size; } Indices;
typedef struct { long *data; int size; } Keys;
typedef struct { double *data; int size; } Values;
typedef struct { int bits; Words words; } Bitset;

typedef struct {
  Bitset used;
  Indices heads, next;
  Keys keys;
  Values values;
} Table;

#pragma omp declare mapper(Words v) map(v, v.data[0:v.size])
#pragma omp declare mapper(Indices v) map(v, v.data[0:v.size])
#pragma omp declare mapper(Keys v) map(v, v.data[0:v.size])
#pragma omp declare mapper(Values v) map(v, v.data[0:v.size])
#pragma omp declare mapper(Bitset b) map(b.bits, b.words)
#pragma omp declare mapper(Table t) map(t.used, t.heads, t.next, t.keys, t.values)

enum { NONE = -1 };
enum { INSERTED, EXISTING, FULL };

#pragma omp begin declare target

static unsigned hash(long key) { return (unsigned long)key * 0x9E3779B97F4A7C15ul >> 32; }

static int is_set(const Bitset *set, int bit) {
  unsigned word;
#pragma omp atomic read
  word = set->words.data[bit / 32];
  return word >> bit % 32 & 1;
}

/* These two return whether this call changed the bit. */
static int set_bit(Bitset *set, int bit) {
  unsigned mask = 1u << bit % 32, before, *word = &set->words.data[bit / 32];
#pragma omp atomic capture seq_cst
  { before = *word; *word |= mask; }
  return !(before & mask);
}

static int clear_bit(Bitset *set, int bit) {
  unsigned mask = 1u << bit % 32, before, *word = &set->words.data[bit / 32];
#pragma omp atomic capture seq_cst
  { before = *word; *word &= ~mask; }
  return !!(before & mask);
}

static int claim_slot(Bitset *used, unsigned hint) {
  for (int tried = 0; tried < used->bits; tried++) {
    int slot = (hint % used->bits + tried) % used->bits;
    if (!is_set(used, slot) && set_bit(used, slot)) return slot;
  }
  return NONE;
}

/* Follows a chain from `*link`, which ends up at the link to the key's slot or at the chain's end. */
static int follow(Table *table, int **link, long key) {
  for (;;) {
    int slot;
#pragma omp atomic read seq_cst
    slot = **link;
    if (slot == NONE || table->keys.data[slot] == key) return slot;
    *link = &table->next.data[slot];
  }
}

static int *head(Table *table, long key) { return &table->heads.data[hash(key) % table->heads.size]; }

static int find(Table *table, long key) {
  int *link = head(table, key);
  return follow(table, &link, key);
}

/* Fills a free slot first and links it last, so that no thread sees it half made. */
static int insert(Table *table, long key, double value) {
  int *link = head(table, key), slot = NONE, seen;
  while (follow(table, &link, key) == NONE) {
    if (slot == NONE) {
      slot = claim_slot(&table->used, hash(key));
      if (slot == NONE) return FULL;
      table->keys.data[slot] = key;
      table->values.data[slot] = value;
      table->next.data[slot] = NONE;
    }
#pragma omp atomic compare capture seq_cst
    { seen = *link; if (*link == NONE) { *link = slot; } }
    if (seen == NONE) return INSERTED;
  }
  if (slot != NONE) clear_bit(&table->used, slot);
  return EXISTING;
}

/* Erasing takes two kernels: this frees the slot, and `unlink_erased` takes it out of its chain. */
static int erase(Table *table, long key) {
  int slot = find(table, key);
  return slot != NONE && clear_bit(&table->used, slot);
}

static void unlink_erased(Table *table, int bucket) {
  int *link = &table->heads.data[bucket];
  while (*link != NONE) {
    if (is_set(&table->used, *link)) link = &table->next.data[*link];
    else *link = table->next.data[*link];
  }
}

#pragma omp end declare target

static void create(Table *table, int capacity) {
  table->used.bits = table->next.size = table->keys.size = table->values.size = capacity;
  table->used.words.size = (capacity + 31) / 32;
  table->heads.size = capacity / 2 + 1;
  table->used.words.data = calloc(table->used.words.size, sizeof(unsigned));
  table->heads.data = calloc(table->heads.size, sizeof(int));
  table->next.data = calloc(capacity, sizeof(int));
  table->keys.data = calloc(capacity, sizeof(long));
  table->values.data = calloc(capacity, sizeof(double));
  for (int bucket = 0; bucket < table->heads.size; bucket++) table->heads.data[bucket] = NONE;
}

static void destroy(Table *table) {
  free(table->used.words.data);
  free(table->heads.data);
  free(table->next.data);
  free(table->keys.data);
  free(table->values.data);
}

static void rehash(Table *table, int capacity) {
  Table old = *table;
  create(table, capacity);
  for (int slot = 0; slot < old.used.bits; slot++)
    if (is_set(&old.used, slot)) insert(table, old.keys.data[slot], old.values.data[slot]);
  destroy(&old);
}

/* The program checks the table against an array indexed by key. */

enum { KEYS = 2000, REQUESTS = 1500 };
static Table table;
static long requests[REQUESTS];
static double expected[KEYS];
static int rehashes;

/* Returns how many keys were new. */
static int insert_requests(void) {
  int inserted = 0;
  for (;;) {
    int full = 0;
#pragma omp target teams distribute parallel for map(table) map(to: requests) \
    reduction(+: inserted, full)
    for (int i = 0; i < REQUESTS; i++) {
      int outcome = insert(&table, requests[i], requests[i] + 0.5);
      inserted += outcome == INSERTED;
      full += outcome == FULL;
    }
    if (!full) return inserted;
    rehash(&table, 2 * table.used.bits);
    rehashes++;
  }
}

/* Returns how many keys were there. */
static int erase_requests(void) {
  int erased = 0;
#pragma omp target data map(table)
  {
#pragma omp target teams distribute parallel for map(to: requests) reduction(+: erased)
    for (int i = 0; i < REQUESTS; i++) erased += erase(&table, requests[i]);
    int buckets = table.heads.size;
#pragma omp target teams distribute parallel for
    for (int bucket = 0; bucket < buckets; bucket++) unlink_erased(&table, bucket);
  }
  return erased;
}

static int count_wrong_keys(void) {
  int wrong = 0;
#pragma omp target teams distribute parallel for map(to: table, expected) reduction(+: wrong)
  for (long key = 0; key < KEYS; key++) {
    int slot = find(&table, key);
    wrong += (slot == NONE ? 0 : table.values.data[slot]) != expected[key];
  }
  return wrong;
}

int main(void) {
  unsigned long state = 1;
  create(&table, 100);
  for (int round = 0; round < 4; round++) {
    int inserting = round % 2 == 0, changes = 0;
    for (int i = 0; i < REQUESTS; i++) {
      state = state * 6364136223846793005ul + 1442695040888963407ul;
      long key = requests[i] = (state >> 33) % KEYS;
      double value = inserting ? key + 0.5 : 0;
      changes += expected[key] != value;
      expected[key] = value;
    }
    int changed = inserting ? insert_requests() : erase_requests(), wrong = count_wrong_keys();
    if (changed != changes || wrong || !rehashes) {
      printf("round %d: %d changes, want %d; %d wrong keys\n", round, changed, changes, wrong);
      return 1;
    }
  }
  destroy(&table);
  puts("ok");
  return 0;
}

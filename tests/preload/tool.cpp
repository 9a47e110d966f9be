// An OMPT tool, which prints what it is told of a directive once the runtime is warm.
#include <omp-tools.h>
#include <stdio.h>

static bool is_watching;

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int, ompt_data_t *,
                      ompt_id_t, const void *) {
  const char *names[] = {"", "target", "enter", "exit", "update"};
  if (is_watching && endpoint == ompt_scope_begin) printf(" %s", names[kind]);
}

static void on_data(ompt_id_t, ompt_id_t, ompt_target_data_op_t kind, void *, int, void *, int,
                    size_t bytes, const void *) {
  const char *names[] = {"", "alloc", "in", "back", "free", "associate", "disassociate"};
  if (is_watching) printf(" %s:%zu", names[kind], bytes);
}

static void on_submit(ompt_id_t, ompt_id_t, unsigned) {
  if (is_watching) printf(" submit");
}

static int initialize(ompt_function_lookup_t lookup, int, ompt_data_t *) {
  auto set = (ompt_set_callback_t)lookup("ompt_set_callback");
  set(ompt_callback_target, (ompt_callback_t)on_target);
  set(ompt_callback_target_data_op, (ompt_callback_t)on_data);
  set(ompt_callback_target_submit, (ompt_callback_t)on_submit);
  return 1;
}

extern "C" ompt_start_tool_result_t *ompt_start_tool(unsigned, const char *) {
  static ompt_start_tool_result_t tool = {initialize, [](ompt_data_t *) {}, {}};
  return &tool;
}

static void start(const char *directive) {
  if (is_watching) printf("\n%s:", directive);
}

int main() {
  static struct alignas(16) {
    int a[4], between[4], b[4];
  } all;
  int *a = all.a, *b = all.b;
  for (int round = 0; round < 2; round++, is_watching = round == 1) {
    start("launch");
#pragma omp target map(a[0:4], b[0:4])
    a[0] = b[0];
    start("enter");
#pragma omp target enter data map(to : a[0:4], b[0:4])
    start("present");
#pragma omp target enter data map(to : a[0:4])
    start("update");
#pragma omp target update to(a[0:1], b[0:1])
    start("delete");
#pragma omp target exit data map(delete : a[0:4], b[0:4])
  }
}

// Prints the link arguments, one on each line. Its own arguments are the folders to search.

#include "test.h"

int main(int count, const char **folders) {
  start();
  FAILS(NULL_ARGUMENT, link_arguments, LIST(OmpMapText, NULL), NOWHERE);
  OmpMapArguments link = GET(OmpMapArguments, link_arguments, folders + 1, count - 1);
  for (size_t n = 0; n < link.count; n++) puts(link.values[n]);
  CALL(context_free);
}

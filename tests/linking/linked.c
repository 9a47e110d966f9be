/* Is linked with both halves. */
#include "half.h"

int main(void) { share_a_table(&ours, &other); }

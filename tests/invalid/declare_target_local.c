/* Only a variable with static storage can be declared for the device. */
int main(void) {
  int local = 0;
#pragma omp declare target enter(local) /* error */
  return 0;
}

/* Gives each mapping bit of LIBOMPTARGET_INFO something to show. */
void __tgt_set_info_flag(unsigned);

int main(int argc, char **argv) {
  int a[64] = {0}, b[32] = {0}, late[4] = {0}, value = 1, none = argc / 9, *nowhere = late;
#pragma omp target data map(to: a[0:64])
  {
#pragma omp target map(tofrom: a[0:8]) map(from: b[0:32]) map(to: nowhere[0:none]) firstprivate(value)
    b[0] = a[0] + value + (nowhere == 0);
    if (argc > 1) {
#pragma omp target update to(present: late[0:4])
    }
  }
  __tgt_set_info_flag(0x20);
#pragma omp target enter data map(to: late[0:3])
  __tgt_set_info_flag(0);
#pragma omp target exit data map(from: late[0:3])
  return 0;
}

/* An update needs a to or from clause. */
int main(void) {
#pragma omp target update if(1) /* error */
  return 0;
}

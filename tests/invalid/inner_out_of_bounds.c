/* Every dimension of a section must lie inside its array, in a member too. */
struct Image { int depth; char pixels[4][4]; };

int main(void) {
  struct Image image;
#pragma omp target update to(image.pixels[1][2:3]) /* error */
  return 0;
}

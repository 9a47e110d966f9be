/* A launch with merged members, an attached pointee and a scalar passed by value. */
struct Series { int first, count; double *samples; double sum; };

void scale(struct Series *s, double factor) {
#pragma omp target map(to: s->first, s->count, s->samples[0:s->count]) map(from: s->sum)
  s->sum = factor * s->samples[s->first];
}

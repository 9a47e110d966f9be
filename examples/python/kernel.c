// The device code of scale.py. It sees the array's own shape and strides, and the device's data.

struct PyArrayObject {
  long python_object[2];
  char *data;
  int nd;
  long *dimensions, *strides;
};

void scale(void *runtime, struct PyArrayObject *a) {
  (void)runtime;
  for (long i = 0; i < a->dimensions[0]; i++)
    for (long j = 0; j < a->dimensions[1]; j++)
      *(double *)(a->data + i * a->strides[0] + j * a->strides[1]) *= 10;
}

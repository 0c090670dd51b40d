/* Uses release 0.1's header of the runtime, and one that its compiler wrote. */

#include "blas.h"

#include <stdio.h>

int main(void) {
  kiln_device *device;
  blas_module *blas;
  kiln_bundle *bundle;
  size_t kernel;
  kiln_dim3 grid = {3, 1, 1};
  if (kiln_device_open("cuda", &device) || blas_load(device, &blas) ||
      blas_launch_saxpy(blas, NULL, grid, 2, NULL, NULL, 6) ||
      kiln_bundle_from_file("saxpy.kiln", &bundle) ||
      kiln_bundle_find_kernel(bundle, NULL, &kernel))
    return 1;
  const kiln_argument *argument = kiln_bundle_argument(bundle, kernel, 1);
  printf("%s takes %s of %s, a multiple of %d\n",
         kiln_bundle_kernel(bundle, kernel)->name, argument->name,
         argument->type, (int)argument->divisibility);
  kiln_bundle_destroy(bundle);
  blas_unload(blas);
  kiln_device_destroy(device);
  return 0;
}

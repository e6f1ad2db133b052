// With DRIVER, what a vendor's library exports beside mock.c's functions. Without it, a program that opens
// the library of its first argument, and prints what each function of the others returns.
#include <dlfcn.h>
#include <stdio.h>

#if defined DRIVER
int clImportMemoryARM(void) { return 7; }
int eglGetError(void) { return 8; }
int clEnqueueCommandBufferKHR(void) { return 0; }
#elif defined PIXEL
// Exports no OpenCL function, and hands out those of the library PIXEL.
static void *driver;
void enableOpenCL(void) { driver = dlopen(PIXEL, RTLD_LAZY); }
void *loadOpenCLPointer(const char *name) { return driver ? dlsym(driver, name) : NULL; }
#else
int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_LAZY);
  for (int i = 2; i < argc; i++) {
    int (*function)(long, long, long, long, long, long) = dlsym(library, argv[i]);
    if (function) {
      printf("%s=%d ", argv[i], function(0, 0, 0, 0, 0, 0));
    } else {
      printf("no %s ", argv[i]);
    }
  }
}
#endif

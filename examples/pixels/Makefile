OUT ?= .

$(OUT)/pixels: main.c kernels.cl
	$(CC) -O2 $(CFLAGS) -o $@ main.c $(LDFLAGS) -l:libOpenCL.so.1

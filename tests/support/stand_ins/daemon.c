// daemon FILE: leaves a sleeping process that has its own session and no parent, and writes its pid to FILE.
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int ready[2];
  char byte;
  if (argc != 2 || pipe(ready) != 0) return 2;

  pid_t daemon = fork();
  if (daemon == 0) {
    setsid();
    close(ready[1]);
    sleep(300);
    return 0;
  }

  // The read ends when the daemon has closed its side, and so has left this session.
  close(ready[1]);
  if (daemon < 0 || read(ready[0], &byte, 1) != 0) return 1;
  FILE *file = fopen(argv[1], "w");
  return file == NULL || fprintf(file, "%d\n", daemon) < 0 || fclose(file) != 0;
}

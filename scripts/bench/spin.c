/* Does as many thousand steps of arithmetic as its argument says. */
#include <stdint.h>
#include <stdlib.h>

int main(int count, char **words) {
  uint64_t steps = count > 1 ? 1000 * strtoull(words[1], NULL, 10) : 0;
  uint64_t state = 1;
  for (uint64_t step = 0; step < steps; step++) {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
  }
  /* The state is never zero, but the compiler cannot know that. */
  return state == 0;
}

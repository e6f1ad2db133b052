// Independent chains of multiply-adds hide each one's latency. Every operand is known only at run time, every
// lane of every chain starts differently, and all of them end in the output, so the compiler can drop nothing.
#pragma OPENCL FP_CONTRACT ON

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)

#ifdef IS_INTEGER
// A chain with constant factors could be folded, since integers are exact. This one multiplies by its neighbour.
#define STEP(chain, CHAINS) x[chain] = x[chain] * x[(chain + CHAINS / 2) % CHAINS] + add;
#else
#define STEP(chain, CHAINS) x[chain] = x[chain] * factor + add;
#endif

// WIDTH is empty for scalars.
#define CHAINED(NAME, WIDTH, CHAINS) \
  kernel void NAME(global const JOIN(SUM, WIDTH) *seeds, global JOIN(SUM, WIDTH) *sums, SUM by, SUM plus, int rounds) { \
    JOIN(TYPE, WIDTH) x[CHAINS], factor = (TYPE)by, add = (TYPE)plus; \
    _Pragma("unroll") for (int chain = 0; chain < CHAINS; chain++) \
      x[chain] = JOIN(JOIN(convert_, TYPE), WIDTH)(seeds[get_local_id(0) % 16 + chain]); \
    _Pragma("unroll 1") for (int round = 0; round < rounds; round++) { \
      _Pragma("unroll") for (int step = 0; step < STEPS; step++) { \
        _Pragma("unroll") for (int chain = 0; chain < CHAINS; chain++) STEP(chain, CHAINS) \
      } \
    } \
    JOIN(SUM, WIDTH) sum = 0; \
    _Pragma("unroll") for (int chain = 0; chain < CHAINS; chain++) sum += JOIN(JOIN(convert_, SUM), WIDTH)(x[chain]); \
    sums[get_global_id(0)] = sum; \
  }

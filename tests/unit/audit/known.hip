// Kernels whose audit is known from their source. They include no header, so they compile in a moment.
#define KERNEL __attribute__((global)) void
#define LANE __builtin_amdgcn_workitem_id_x()

typedef float Wide __attribute__((ext_vector_type(4)));
struct dim3 {
  unsigned x, y, z;
};
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);

KERNEL wide(const Wide* in, Wide* out) { __builtin_nontemporal_store(in[LANE], out + LANE); }

KERNEL widen(const unsigned char* in, short* out) { out[LANE] = in[LANE]; }

extern "C" KERNEL spill(const int* in, int* out) {
  int table[256] = {};
  table[in[LANE]] = 1;
  out[LANE] = table[in[0]];
}

extern "C" KERNEL mirror(double* values) {
  __attribute__((shared)) double tile[64];
  tile[LANE] = values[LANE];
  __builtin_amdgcn_s_barrier();
  values[LANE] = tile[63 - LANE];
}

#include <cairn/cairn.h>

cairn_array cairn_int32s(const int32_t* data, int64_t size) {
  return {data, size, CAIRN_INT32, CAIRN_HOST};
}

cairn_array cairn_int64s(const int64_t* data, int64_t size) {
  return {data, size, CAIRN_INT64, CAIRN_HOST};
}

cairn_array cairn_floats(const float* data, int64_t size) {
  return {data, size, CAIRN_FLOAT, CAIRN_HOST};
}

cairn_array cairn_doubles(const double* data, int64_t size) {
  return {data, size, CAIRN_DOUBLE, CAIRN_HOST};
}

cairn_array cairn_complexes(const void* data, int64_t size) {
  return {data, size, CAIRN_COMPLEX, CAIRN_HOST};
}

cairn_array cairn_on_device(cairn_array array) {
  array.memory = CAIRN_DEVICE;
  return array;
}

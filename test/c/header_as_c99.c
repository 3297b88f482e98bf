#include <cairn/cairn.h>

#if __STDC_VERSION__ != 199901L
#error "this file must be compiled as C99"
#endif

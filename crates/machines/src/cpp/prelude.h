// What the standard and run-time libraries declare, as on 64-bit Linux. A model's own declarations come first.
namespace std {
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t, ssize_t, ptrdiff_t, time_t, intptr_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long uint64_t, size_t, uintptr_t;
typedef char *RTpchar;

// Priorities, whose values do not matter.
extern const int Panic, High, General, Low, Background, PRIORITY_HIGH, PRIORITY_NORMAL, PRIORITY_LOW, PRIORITY_BACKGROUND;

const int CHAR_BIT = 8, EXIT_SUCCESS = 0, EXIT_FAILURE = 1, RTTrue = 1, RTFalse = 0;
const int INT8_MIN = -128, INT8_MAX = 127, UINT8_MAX = 255, CHAR_MIN = -128, CHAR_MAX = 127, UCHAR_MAX = 255;
const int INT16_MIN = -32768, INT16_MAX = 32767, UINT16_MAX = 65535;
const int SHRT_MIN = -32768, SHRT_MAX = 32767, USHRT_MAX = 65535;
const int INT_MAX = 0x7fffffff, INT_MIN = -INT_MAX - 1, INT32_MAX = INT_MAX, INT32_MIN = INT_MIN;
const unsigned UINT_MAX = -1, UINT32_MAX = -1;
const long LONG_MAX = 0x7fffffffffffffff, LONG_MIN = -LONG_MAX - 1;
const long LLONG_MAX = LONG_MAX, LLONG_MIN = LONG_MIN, INT64_MAX = LONG_MAX, INT64_MIN = LONG_MIN;
const unsigned long ULONG_MAX = -1, ULLONG_MAX = -1, UINT64_MAX = -1, SIZE_MAX = -1;
const double M_PI = 3.14159265358979323846, M_E = 2.7182818284590452354;
}

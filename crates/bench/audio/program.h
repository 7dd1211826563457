/* What each program of the mutation study defines. wrapper.c makes an LV2 plugin of it. */
#include <math.h>
#include <stddef.h>
#include <string.h>

#define PI 3.14159265358979f

typedef struct {
    const char *name;
    float min, start, max;
    enum { LINEAR, LOGARITHMIC, STEPPED } scale;
} Parameter;

/* Every program has two outputs. Its parameters end with one that has no name. */
typedef struct {
    size_t size;
    int inputs, side_inputs, takes_midi;
    const Parameter *parameters;
} Program;

typedef struct State State;

extern const Program program;

/* Called at each activation. At the first, the state is all zeros. */
void prepare(State *s, float rate);
void process(State *s, const float *p, float **in, float **out, int frames);
void midi(State *s, const float *p, int status, int first, int second);
int latency(State *s);

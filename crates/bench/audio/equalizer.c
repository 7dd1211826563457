/* A stereo equalizer: four bands of seven shapes, each for both channels, the middle or the sides. */
#include "program.h"

enum { ON, SHAPE, FREQUENCY, GAIN, QUALITY, SLOPE, PLACE, PER_BAND, BANDS = 4 };
enum { SOLO = BANDS * PER_BAND, OUTPUT, COMPENSATE };
enum { BELL, LOW_SHELF, HIGH_SHELF, LOW_CUT, HIGH_CUT, NOTCH, BAND_PASS };
enum { STEREO, MIDDLE, SIDES };
enum { STAGES = 3, STRIDE = 32 };

#define BAND(n, shape, frequency)                                                                \
    {"on " n, 0, 1, 1, STEPPED}, {"shape " n, 0, shape, 6, STEPPED},                             \
    {"frequency " n, 20, frequency, 20000, LOGARITHMIC}, {"gain " n, -18, 0, 18},                \
    {"Q " n, 0.1, 0.7, 10, LOGARITHMIC}, {"slope " n, 1, 1, 3, STEPPED}, {"place " n, 0, 0, 2, STEPPED}

static const Parameter parameters[] = {
    BAND("1", LOW_SHELF, 100), BAND("2", BELL, 500), BAND("3", BELL, 2500), BAND("4", HIGH_SHELF, 8000),
    {"solo", 0, 0, 4, STEPPED}, {"output", -24, 0, 12}, {"compensate", 0, 0, 1, STEPPED}, {0},
};

typedef struct {
    float b0, b1, b2, a1, a2;
} Biquad;

typedef struct {
    int shape, stages, place;
    float frequency, gain, quality, wet;
    Biquad filters[STAGES];
    float memory[2][STAGES][2];
} Band;

struct State {
    float rate, glide, output, target;
    int countdown, is_new;
    Band bands[BANDS];
};

const Program program = {sizeof(State), 2, 0, 0, parameters};

static float from_db(float db) {
    return powf(10.0f, db / 20.0f);
}

static Biquad design(int shape, float omega, float gain, float quality) {
    float a = powf(10.0f, gain / 40.0f);
    float c = cosf(omega);
    float alpha = sinf(omega) / (2.0f * quality);
    float root = 2.0f * sqrtf(a) * alpha;
    float a0 = 1.0f + alpha;
    Biquad f = {1.0f, -2.0f * c, 1.0f, -2.0f * c, 1.0f - alpha};
    if (shape == BELL) {
        f.b0 = 1.0f + alpha * a;
        f.b2 = 1.0f - alpha * a;
        a0 = 1.0f + alpha / a;
        f.a2 = 1.0f - alpha / a;
    } else if (shape == LOW_SHELF || shape == HIGH_SHELF) {
        float sign = shape == LOW_SHELF ? 1.0f : -1.0f;
        float tilt = sign * (a - 1.0f) * c;
        f.b0 = a * (a + 1.0f - tilt + root);
        f.b1 = 2.0f * a * (sign * (a - 1.0f) - (a + 1.0f) * c);
        f.b2 = a * (a + 1.0f - tilt - root);
        a0 = a + 1.0f + tilt + root;
        f.a1 = -2.0f * (sign * (a - 1.0f) + (a + 1.0f) * c);
        f.a2 = a + 1.0f + tilt - root;
    } else if (shape == LOW_CUT) {
        f.b1 = -(1.0f + c);
        f.b0 = f.b2 = (1.0f + c) / 2.0f;
    } else if (shape == HIGH_CUT) {
        f.b1 = 1.0f - c;
        f.b0 = f.b2 = (1.0f - c) / 2.0f;
    } else if (shape == BAND_PASS) {
        f.b0 = alpha;
        f.b1 = 0.0f;
        f.b2 = -alpha;
    }
    return (Biquad){f.b0 / a0, f.b1 / a0, f.b2 / a0, f.a1 / a0, f.a2 / a0};
}

static void redesign(Band *band, float rate) {
    float omega = 2.0f * PI * fminf(band->frequency, 0.45f * rate) / rate;
    for (int stage = 0; stage < band->stages; stage++) {
        float quality = band->quality;
        if (stage < band->stages - 1) {
            quality = 0.5f / cosf(PI * (2 * stage + 1) / (4 * band->stages));
        }
        band->filters[stage] = design(band->shape, omega, band->gain, quality);
    }
}

static int approach(float *value, float target, float share, float near) {
    if (*value == target) {
        return 0;
    }
    *value += (target - *value) * share;
    if (fabsf(target - *value) < near) {
        *value = target;
    }
    return 1;
}

static void update(State *s, const float *p) {
    float share = s->is_new ? 1.0f : s->glide;
    float boost = 0.0f;
    int solo = (int)p[SOLO];
    for (int at = 0; at < BANDS; at++) {
        const float *own = p + at * PER_BAND;
        Band *band = &s->bands[at];
        int shape = solo == at + 1 ? BAND_PASS : (int)own[SHAPE];
        int stages = shape == LOW_CUT || shape == HIGH_CUT ? (int)own[SLOPE] : 1;
        int is_on = solo > 0 ? solo == at + 1 : own[ON] > 0.5f;
        int has_changed = s->is_new || shape != band->shape || stages != band->stages;
        if (has_changed || band->place != (int)own[PLACE]) {
            memset(band->memory, 0, sizeof band->memory);
        }
        band->shape = shape;
        band->stages = stages;
        band->place = (int)own[PLACE];
        has_changed |= approach(&band->frequency, own[FREQUENCY], share, 0.1f);
        has_changed |= approach(&band->gain, own[GAIN], share, 0.01f);
        has_changed |= approach(&band->quality, own[QUALITY], share, 0.001f);
        approach(&band->wet, is_on, share, 0.001f);
        if (has_changed) {
            redesign(band, s->rate);
        }
        if (is_on && shape <= HIGH_SHELF) {
            boost += band->gain * (shape == BELL ? 0.25f / fmaxf(band->quality, 1.0f) : 0.4f);
        }
    }
    s->target = from_db(p[OUTPUT] - (p[COMPENSATE] > 0.5f ? boost : 0.0f));
    if (s->is_new) {
        s->output = s->target;
    }
    s->is_new = 0;
}

static float filter(Band *band, int channel, float dry) {
    float x = dry;
    for (int stage = 0; stage < band->stages; stage++) {
        const Biquad *f = &band->filters[stage];
        float *z = band->memory[channel][stage];
        float y = f->b0 * x + z[0];
        z[0] = f->b1 * x - f->a1 * y + z[1];
        z[1] = f->b2 * x - f->a2 * y;
        x = y;
    }
    return dry + (x - dry) * band->wet;
}

void prepare(State *s, float rate) {
    s->rate = rate;
    s->glide = 1.0f - expf(-STRIDE / (0.02f * rate));
    s->countdown = 0;
    s->is_new = 1;
}

void process(State *s, const float *p, float **in, float **out, int frames) {
    for (int i = 0; i < frames; i++) {
        if (s->countdown <= 0) {
            update(s, p);
            s->countdown = STRIDE;
        }
        s->countdown--;
        /* The offset keeps the filters away from denormal numbers. */
        float left = in[0][i] + 1e-18f;
        float right = in[1][i] + 1e-18f;
        for (int at = 0; at < BANDS; at++) {
            Band *band = &s->bands[at];
            if (band->wet <= 0.0f) {
                continue;
            }
            if (band->place == STEREO) {
                left = filter(band, 0, left);
                right = filter(band, 1, right);
            } else {
                float middle = 0.5f * (left + right);
                float sides = 0.5f * (left - right);
                if (band->place == MIDDLE) {
                    middle = filter(band, 0, middle);
                } else {
                    sides = filter(band, 1, sides);
                }
                left = middle + sides;
                right = middle - sides;
            }
        }
        s->output += (s->target - s->output) * 0.002f;
        out[0][i] = left * s->output;
        out[1][i] = right * s->output;
    }
}

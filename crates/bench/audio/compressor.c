/* A stereo compressor with a side chain, two detectors, two topologies, look-ahead, a gate and a clipper. */
#include "program.h"

enum { THRESHOLD, RATIO, KNEE, ATTACK, HOLD, RELEASE, AUTO_RELEASE, RANGE, DETECTOR, FEEDBACK, LINK, EXTERNAL, FILTER,
       CUTOFF, LISTEN, LOOKAHEAD, GATE, GATE_THRESHOLD, MAKEUP, AUTO_MAKEUP, MIX, CLIPPER };
enum { PEAK, RMS };
enum { OFF, SOFT, HARD };
enum { DELAY = 1024 };

static const Parameter parameters[] = {
    {"threshold", -60, -18, 0}, {"ratio", 1, 4, 20, LOGARITHMIC}, {"knee", 0, 6, 18},
    {"attack", 0.1, 10, 100, LOGARITHMIC}, {"hold", 0, 0, 50}, {"release", 5, 100, 1000, LOGARITHMIC},
    {"automatic release", 0, 0, 1, STEPPED}, {"range", 0, 60, 60}, {"detector", 0, 0, 1, STEPPED},
    {"feedback", 0, 0, 1, STEPPED}, {"link", 0, 1, 1}, {"external", 0, 0, 1, STEPPED},
    {"side filter", 0, 0, 1, STEPPED}, {"side cutoff", 20, 100, 2000, LOGARITHMIC}, {"listen", 0, 0, 1, STEPPED},
    {"look-ahead", 0, 0, 10}, {"gate", 0, 0, 1, STEPPED}, {"gate threshold", -80, -50, -20}, {"makeup", 0, 0, 24},
    {"automatic makeup", 0, 0, 1, STEPPED}, {"mix", 0, 1, 1}, {"clipper", 0, 0, 2, STEPPED}, {0},
};

typedef struct {
    float low, power, reduction, slow, last;
    int held;
    float line[DELAY];
} Channel;

struct State {
    float rate, makeup, mix, gate, loudness;
    int write, delay, is_open, is_new;
    Channel channels[2];
};

const Program program = {sizeof(State), 2, 2, 0, parameters};

static float from_db(float db) {
    return expf(db * 0.11512925f);
}

static float to_db(float level) {
    return level < 1e-6f ? -120.0f : 8.685890f * logf(level);
}

static float pole(float milliseconds, float rate) {
    return expf(-1000.0f / (milliseconds * rate));
}

/* By how many dB a level is to be reduced. */
static float curve(const float *p, float level) {
    float over = level - p[THRESHOLD];
    float slope = 1.0f - 1.0f / p[RATIO];
    float half = p[KNEE] / 2.0f;
    if (over <= -half) {
        return 0.0f;
    }
    if (over < half) {
        return slope * (over + half) * (over + half) / (4.0f * half);
    }
    return slope * over;
}

static float detect(Channel *c, const float *p, float key, float window) {
    if ((int)p[DETECTOR] == RMS) {
        c->power = window * c->power + (1.0f - window) * key * key + 1e-20f;
        return sqrtf(2.0f * c->power);
    }
    return fabsf(key);
}

static void follow(Channel *c, const float *p, float wanted, float attack, float release, int hold) {
    if (wanted > c->reduction) {
        c->reduction = wanted + attack * (c->reduction - wanted);
        c->held = hold;
    } else if (c->held > 0) {
        c->held--;
    } else {
        if (p[AUTO_RELEASE] > 0.5f && c->reduction > c->slow + 3.0f) {
            release = release * release * release * release;
        }
        c->reduction = wanted + release * (c->reduction - wanted) + 1e-20f;
    }
    c->slow += (c->reduction - c->slow) * 0.0001f;
}

static float gate(State *s, const float *p, float level) {
    s->loudness = fmaxf(level, s->loudness - 1000.0f / s->rate);
    if (p[GATE] < 0.5f || s->loudness > p[GATE_THRESHOLD]) {
        s->is_open = 1;
    } else if (s->loudness < p[GATE_THRESHOLD] - 4.0f) {
        s->is_open = 0;
    }
    if (s->is_open) {
        s->gate = fminf(1.0f, s->gate + 2000.0f / s->rate);
    } else {
        s->gate = fmaxf(0.01f, s->gate - 25.0f / s->rate);
    }
    return s->gate;
}

static float clip(int mode, float x) {
    float size = fabsf(x);
    if (mode == SOFT && size > 0.5f) {
        return copysignf(1.0f - 0.25f / size, x);
    }
    if (mode == HARD && size > 1.0f) {
        return x > 0.0f ? 1.0f : -1.0f;
    }
    return x;
}

void prepare(State *s, float rate) {
    memset(s->channels, 0, sizeof s->channels);
    s->rate = rate;
    s->write = 0;
    s->gate = 1.0f;
    s->loudness = -120.0f;
    s->is_open = 1;
    s->is_new = 1;
}

int latency(State *s) {
    return s->delay;
}

void process(State *s, const float *p, float **in, float **out, int frames) {
    float attack = pole(p[ATTACK], s->rate);
    float release = pole(p[RELEASE], s->rate);
    float window = pole(10.0f, s->rate);
    float glide = 1.0f - pole(20.0f, s->rate);
    float cutoff = 1.0f - expf(-2.0f * PI * p[CUTOFF] / s->rate);
    float makeup = p[MAKEUP];
    int hold = (int)(p[HOLD] * 0.001f * s->rate);
    int is_fed_back = p[FEEDBACK] > 0.5f && p[EXTERNAL] < 0.5f;
    s->delay = is_fed_back ? 0 : (int)fminf(p[LOOKAHEAD] * 0.001f * s->rate, DELAY - 1);
    if (p[AUTO_MAKEUP] > 0.5f) {
        makeup += fminf(curve(p, 0.0f), p[RANGE]) / 2.0f;
    }
    makeup = from_db(makeup);
    if (s->is_new) {
        s->makeup = makeup;
        s->mix = p[MIX];
        s->is_new = 0;
    }
    for (int i = 0; i < frames; i++) {
        float keys[2], levels[2];
        for (int at = 0; at < 2; at++) {
            Channel *c = &s->channels[at];
            c->line[s->write] = in[at][i];
            keys[at] = is_fed_back ? c->last : in[at][i];
            if (p[EXTERNAL] > 0.5f) {
                keys[at] = in[at + 2][i];
            }
            c->low += (keys[at] - c->low) * cutoff + 1e-20f;
            if (p[FILTER] > 0.5f) {
                keys[at] -= c->low;
            }
            levels[at] = to_db(detect(c, p, keys[at], window));
        }
        float loudest = fmaxf(levels[0], levels[1]);
        float opening = gate(s, p, loudest);
        int read = s->write - s->delay;
        if (read < 0) {
            read += DELAY;
        }
        s->makeup += (makeup - s->makeup) * glide;
        s->mix += (p[MIX] - s->mix) * glide;
        for (int at = 0; at < 2; at++) {
            Channel *c = &s->channels[at];
            float level = levels[at] + (loudest - levels[at]) * p[LINK];
            follow(c, p, fminf(curve(p, level), p[RANGE]), attack, release, hold);
            float dry = c->line[read];
            c->last = dry * from_db(-c->reduction);
            float wet = c->last * opening * s->makeup;
            out[at][i] = p[LISTEN] > 0.5f ? keys[at] : clip((int)p[CLIPPER], dry + (wet - dry) * s->mix);
        }
        s->write = (s->write + 1) % DELAY;
    }
}

/* A subtractive synthesizer: six voices or one, two oscillators, a filter, two envelopes and an LFO. */
#include "program.h"

enum { WAVE_1, WAVE_2, WIDTH, SEMITONES, DETUNE, SYNC, BALANCE, NOISE, FILTER, CUTOFF, RESONANCE, TRACKING, DEPTH,
       FILTER_ENVELOPE, LEVEL_ENVELOPE = FILTER_ENVELOPE + 4, LFO_RATE = LEVEL_ENVELOPE + 4, LFO_DEPTH, LFO_TARGET,
       VOICING, GLIDE, SENSITIVITY, BEND_RANGE, SPREAD, VOLUME };
enum { SAW, PULSE, TRIANGLE };
enum { LOW_PASS, BAND_PASS, HIGH_PASS };
enum { PITCH, BRIGHTNESS, LEVEL };
enum { POLY, MONO, LEGATO };
enum { IDLE, ATTACK, DECAY, RELEASE };
enum { VOICES = 6, STRIDE = 16 };

#define ENVELOPE(n)                                                                       \
    {n " attack", 1, 5, 1000, LOGARITHMIC}, {n " decay", 5, 200, 2000, LOGARITHMIC},      \
    {n " sustain", 0, 0.6, 1}, {n " release", 5, 100, 2000, LOGARITHMIC}

static const Parameter parameters[] = {
    {"wave 1", 0, 0, 2, STEPPED}, {"wave 2", 0, 1, 2, STEPPED}, {"width", 0.05, 0.5, 0.95},
    {"semitones", -12, 0, 12, STEPPED}, {"detune", -50, 7, 50}, {"sync", 0, 0, 1, STEPPED}, {"balance", 0, 0.5, 1},
    {"noise", 0, 0, 1}, {"filter", 0, 0, 2, STEPPED}, {"cutoff", 30, 2000, 16000, LOGARITHMIC},
    {"resonance", 0, 0.2, 1}, {"tracking", 0, 0.5, 1}, {"envelope depth", -4, 1, 4}, ENVELOPE("filter"),
    ENVELOPE("level"), {"LFO rate", 0.1, 5, 20, LOGARITHMIC}, {"LFO depth", 0, 0, 1}, {"LFO target", 0, 0, 2, STEPPED},
    {"voicing", 0, 0, 2, STEPPED}, {"glide", 0, 0, 500}, {"sensitivity", 0, 0.5, 1}, {"bend range", 0, 2, 12, STEPPED},
    {"spread", 0, 0, 1}, {"volume", -36, -6, 0}, {0},
};

typedef struct {
    int stage;
    float value;
} Envelope;

typedef struct {
    int key, is_down, age;
    float pitch, velocity, phases[2], steps[2], low, band, g, gain, slope;
    Envelope filter, level;
} Voice;

struct State {
    float rate, bend, wheel, lfo, volume;
    int countdown, clock, is_sustained;
    unsigned seed;
    char keys[128];
    Voice voices[VOICES];
};

const Program program = {sizeof(State), 0, 0, 1, parameters};

/* The times are attack, decay, sustain and release. */
static float advance(Envelope *e, const float *times, float milliseconds) {
    if (e->stage == ATTACK) {
        e->value += milliseconds / times[0];
        if (e->value >= 1.0f) {
            e->value = 1.0f;
            e->stage = DECAY;
        }
    } else if (e->stage == DECAY) {
        e->value = times[2] + (e->value - times[2]) * expf(-5.0f * milliseconds / times[1]);
    } else if (e->stage == RELEASE) {
        e->value *= expf(-5.0f * milliseconds / times[3]);
        if (e->value < 0.0001f) {
            e->value = 0.0f;
            e->stage = IDLE;
        }
    }
    return e->value;
}

/* Rounds off a jump at phase 0. */
static float step_correction(float phase, float step) {
    if (phase < step) {
        float t = phase / step;
        return 2.0f * t - t * t - 1.0f;
    }
    if (phase > 1.0f - step) {
        float t = (phase - 1.0f) / step;
        return t * t + 2.0f * t + 1.0f;
    }
    return 0.0f;
}

static float wave(int shape, float phase, float step, float width) {
    if (shape == SAW) {
        return 2.0f * phase - 1.0f - step_correction(phase, step);
    }
    if (shape == PULSE) {
        float fall = phase < width ? phase - width + 1.0f : phase - width;
        return (phase < width ? 1.0f : -1.0f) + step_correction(phase, step) - step_correction(fall, step);
    }
    return 4.0f * fabsf(phase - 0.5f) - 1.0f;
}

/* A free voice, or else the oldest that is released, or else the oldest. */
static Voice *allocate(State *s, int key) {
    Voice *best = &s->voices[0];
    for (int at = 0; at < VOICES; at++) {
        Voice *v = &s->voices[at];
        if (v->level.stage == IDLE || v->key == key) {
            return v;
        }
        if (v->is_down == best->is_down ? v->age < best->age : !v->is_down) {
            best = v;
        }
    }
    return best;
}

static void release(State *s, Voice *v) {
    if (!v->is_down && !s->is_sustained && v->level.stage != IDLE) {
        v->level.stage = RELEASE;
        v->filter.stage = RELEASE;
    }
}

static void note_on(State *s, const float *p, int key, int velocity) {
    Voice *v = (int)p[VOICING] == POLY ? allocate(s, key) : &s->voices[0];
    int is_tied = (int)p[VOICING] == LEGATO && v->is_down;
    if ((int)p[VOICING] == POLY || v->level.stage == IDLE) {
        v->pitch = key;
    }
    if (!is_tied) {
        v->velocity = 1.0f - p[SENSITIVITY] * (1.0f - velocity / 127.0f);
        v->level.stage = ATTACK;
        v->filter.stage = ATTACK;
    }
    v->key = key;
    v->is_down = 1;
    v->age = s->clock++;
    s->keys[key] = 1;
}

static void note_off(State *s, const float *p, int key) {
    int highest = 127;
    s->keys[key] = 0;
    while (highest >= 0 && !s->keys[highest]) {
        highest--;
    }
    for (int at = 0; at < VOICES; at++) {
        Voice *v = &s->voices[at];
        if (v->key == key && (int)p[VOICING] != POLY && highest >= 0) {
            v->key = highest;
        } else if (v->key == key) {
            v->is_down = 0;
            release(s, v);
        }
    }
}

void midi(State *s, const float *p, int status, int first, int second) {
    if (status == 0x90 && second > 0) {
        note_on(s, p, first, second);
    } else if (status == 0x80 || status == 0x90) {
        note_off(s, p, first);
    } else if (status == 0xe0) {
        s->bend = (first + second * 128 - 8192) / 8192.0f;
    } else if (status == 0xb0 && first == 1) {
        s->wheel = second / 127.0f;
    } else if (status == 0xb0 && first == 64) {
        s->is_sustained = second >= 64;
        for (int at = 0; at < VOICES; at++) {
            release(s, &s->voices[at]);
        }
    } else if (status == 0xb0 && first == 123) {
        for (int key = 0; key < 128; key++) {
            note_off(s, p, key);
        }
    }
}

static void modulate(State *s, const float *p) {
    float milliseconds = 1000.0f * STRIDE / s->rate;
    float swing = sinf(2.0f * PI * s->lfo) * fminf(p[LFO_DEPTH] + s->wheel, 1.0f);
    float glide = p[GLIDE] > 1.0f ? 1.0f - expf(-3.0f * milliseconds / p[GLIDE]) : 1.0f;
    int target = (int)p[LFO_TARGET];
    s->lfo = fmodf(s->lfo + p[LFO_RATE] * STRIDE / s->rate, 1.0f);
    s->volume += (powf(10.0f, p[VOLUME] / 20.0f) - s->volume) * 0.05f;
    for (int at = 0; at < VOICES; at++) {
        Voice *v = &s->voices[at];
        if (v->level.stage == IDLE) {
            v->gain = v->slope = 0.0f;
            continue;
        }
        v->pitch += (v->key - v->pitch) * glide;
        float pitch = v->pitch + s->bend * p[BEND_RANGE] + (target == PITCH ? swing : 0.0f);
        float step = 440.0f * exp2f((pitch - 69.0f) / 12.0f) / s->rate;
        v->steps[0] = fminf(step, 0.45f);
        v->steps[1] = fminf(step * exp2f((p[SEMITONES] + p[DETUNE] / 100.0f) / 12.0f), 0.45f);
        float octaves = p[DEPTH] * advance(&v->filter, p + FILTER_ENVELOPE, milliseconds) * v->velocity;
        octaves += p[TRACKING] * (v->pitch - 60.0f) / 12.0f + (target == BRIGHTNESS ? 2.0f * swing : 0.0f);
        v->g = tanf(PI * fminf(p[CUTOFF] * exp2f(octaves) / s->rate, 0.47f));
        float gain = advance(&v->level, p + LEVEL_ENVELOPE, milliseconds) * v->velocity * s->volume;
        if (target == LEVEL) {
            gain *= 1.0f + 0.5f * swing;
        }
        v->slope = (gain - v->gain) / STRIDE;
    }
}

static float play(Voice *v, const float *p, float noise) {
    float one = wave((int)p[WAVE_1], v->phases[0], v->steps[0], p[WIDTH]);
    float two = wave((int)p[WAVE_2], v->phases[1], v->steps[1], p[WIDTH]);
    float x = one + (two - one) * p[BALANCE] + noise * p[NOISE];
    v->phases[0] += v->steps[0];
    v->phases[1] += v->steps[1];
    if (v->phases[1] >= 1.0f) {
        v->phases[1] -= 1.0f;
    }
    if (v->phases[0] >= 1.0f) {
        v->phases[0] -= 1.0f;
        if (p[SYNC] > 0.5f) {
            v->phases[1] = v->phases[0] * v->steps[1] / v->steps[0];
        }
    }
    float damping = 2.0f - 1.9f * p[RESONANCE];
    float high = (x - (damping + v->g) * v->band - v->low) / (1.0f + v->g * (damping + v->g));
    float band = v->g * high + v->band;
    float low = v->g * band + v->low;
    v->band = v->g * high + band;
    v->low = v->g * band + low;
    v->gain += v->slope;
    return v->gain * ((int)p[FILTER] == LOW_PASS ? low : (int)p[FILTER] == BAND_PASS ? band : high);
}

void prepare(State *s, float rate) {
    memset(s, 0, sizeof *s);
    s->rate = rate;
    s->seed = 22222;
}

void process(State *s, const float *p, float **in, float **out, int frames) {
    for (int i = 0; i < frames; i++) {
        if (s->countdown <= 0) {
            modulate(s, p);
            s->countdown = STRIDE;
        }
        s->countdown--;
        s->seed = s->seed * 196314165u + 907633515u;
        float left = 0.0f, right = 0.0f;
        for (int at = 0; at < VOICES; at++) {
            Voice *v = &s->voices[at];
            if (v->level.stage != IDLE) {
                float sample = play(v, p, (int)s->seed / 2147483648.0f);
                float pan = p[SPREAD] * fmaxf(-1.0f, fminf((v->key - 60) / 24.0f, 1.0f));
                left += sample * (0.5f - 0.5f * pan);
                right += sample * (0.5f + 0.5f * pan);
            }
        }
        out[0][i] = left;
        out[1][i] = right;
    }
}

/* Makes an LV2 plugin of a program. With -DDESCRIBE it is a command that prints the bundle's manifest instead.
 * The ports are the inputs, the outputs, one for MIDI, one for the latency, and the parameters. */
#include <stdint.h>
#include <stdlib.h>

#include "program.h"

enum { MOST = 64, OUTPUTS = 2 };

__attribute__((weak)) void midi(State *s, const float *p, int status, int first, int second) {}
__attribute__((weak)) int latency(State *s) { return 0; }

typedef struct {
    State *state;
    float rate, *ports[MOST], values[MOST];
} Plugin;

typedef struct {
    int64_t frame;
    uint32_t size, type;
    uint8_t midi[8];
} Event;

static int channels(void) { return program.inputs + program.side_inputs + OUTPUTS; }

/* The state has zeros around it, so that a mutant which reads just past it does the same each time. */
static void *instantiate(const void *descriptor, double rate, const char *bundle, const void *features) {
    Plugin *plugin = calloc(1, sizeof *plugin);
    plugin->state = (State *)((char *)calloc(3, program.size) + program.size);
    plugin->rate = rate;
    return plugin;
}

static void connect(Plugin *plugin, uint32_t port, void *data) { plugin->ports[port] = data; }

static void activate(Plugin *plugin) { prepare(plugin->state, plugin->rate); }

static void compute(Plugin *plugin, int start, int end) {
    float *sound[MOST] = {0};
    for (int at = 0; at < channels(); at++) sound[at] = plugin->ports[at] + start;
    if (end > start) process(plugin->state, plugin->values, sound, sound + channels() - OUTPUTS, end - start);
}

static void run(Plugin *plugin, uint32_t frames) {
    float **rest = plugin->ports + channels();
    const uint32_t *sequence = (const uint32_t *)rest[0];
    const Event *event = (const Event *)(sequence + 4), *end = event + (sequence[0] - 8) / sizeof *event;
    int done = 0;
    for (int at = 0; program.parameters[at].name; at++) plugin->values[at] = *rest[2 + at];
    for (; event < end; event++) {
        compute(plugin, done, event->frame);
        done = event->frame;
        midi(plugin->state, plugin->values, event->midi[0] & 0xf0, event->midi[1], event->midi[2]);
    }
    compute(plugin, done, frames);
    *rest[1] = latency(plugin->state);
}

const void *lv2_descriptor(uint32_t index) {
    static const void *descriptor[8] = {"urn:fewest:study", instantiate, connect, activate, run};
    return index ? 0 : descriptor;
}

#ifdef DESCRIBE
#include <stdio.h>

/* Leaves the port open for more. */
static void port(const char *way, const char *kind, const char *more) {
    static int index;
    printf("%s; lv2:port [ a lv2:%sPort, %sPort; lv2:index %d; lv2:symbol \"p%d\"; %s", index ? " ]\n" : "", way, kind,
           index, index, more);
    index++;
}

int main(void) {
    const char *scales[] = {"", "lv2:portProperty <http://lv2plug.in/ns/ext/port-props#logarithmic>; ",
                            "lv2:portProperty lv2:integer; "};
    printf("@prefix lv2: <http://lv2plug.in/ns/lv2core#> .\n@prefix atom: <http://lv2plug.in/ns/ext/atom#> .\n"
           "<urn:fewest:study> a lv2:Plugin; lv2:binary <plugin.so>\n");
    for (int at = 0; at < program.inputs; at++) port("Input", "lv2:Audio", "");
    for (int at = 0; at < program.side_inputs; at++) port("Input", "lv2:Audio", "lv2:portProperty lv2:isSideChain");
    for (int at = 0; at < OUTPUTS; at++) port("Output", "lv2:Audio", "");
    port("Input", "atom:Atom", program.takes_midi ? "atom:supports <http://lv2plug.in/ns/ext/midi#MidiEvent>" : "");
    port("Output", "lv2:Control", "lv2:designation lv2:latency");
    for (const Parameter *own = program.parameters; own->name; own++) {
        port("Input", "lv2:Control", scales[own->scale]);
        printf("lv2:name \"%s\"; lv2:default %f; lv2:minimum %f; lv2:maximum %f", own->name, own->start, own->min, own->max);
    }
    printf(" ] .\n");
}
#endif

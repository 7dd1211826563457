/* Makes an LV2 plugin of the C that Faust writes, which is in the file PROGRAM.
 * With -DDESCRIBE it is a program that prints the bundle's manifest instead.
 * The ports are the inputs, the outputs, one for notes, and the parameters. */
#include <stdint.h>
#include <string.h>
#include <faust/gui/CInterface.h>
#include PROGRAM

enum { MOST = 64 };

typedef struct {
    mydsp dsp;
    void *ports[MOST];
    float *zones[MOST], *freq, *gain, *gate;
    int inputs, outputs, count, key;
} Plugin;

#ifdef DESCRIBE
#include <stdio.h>
static void port(int index, const char *way, const char *kind) {
    printf("; lv2:port [ a lv2:%sPort, %sPort; lv2:index %d; lv2:symbol \"p%d\"", way, kind, index, index);
}
#endif

static void add(void *data, const char *name, float *zone, float start, float min, float max, float step) {
    Plugin *plugin = data;
    if (!strcmp(name, "freq")) {
        plugin->freq = zone;
    } else if (!strcmp(name, "gain")) {
        plugin->gain = zone;
    } else {
#ifdef DESCRIBE
        port(plugin->inputs + plugin->outputs + 1 + plugin->count, "Input", "lv2:Control");
        printf("; lv2:name \"%s\"; lv2:default %f; lv2:minimum %f; lv2:maximum %f%s ]\n", name, start, min, max,
               step == 1 ? "; lv2:portProperty lv2:integer" : "");
#endif
        plugin->zones[plugin->count++] = zone;
    }
}

static void add_gate(void *data, const char *name, float *zone) { ((Plugin *)data)->gate = zone; }
static void open_box(void *data, const char *name) {}
static void close_box(void *data) {}

static void *instantiate(const void *descriptor, double rate, const char *bundle, const void *features) {
    Plugin *plugin = calloc(1, sizeof *plugin);
    UIGlue glue = {.uiInterface = plugin, .openVerticalBox = open_box, .closeBox = close_box,
                   .addButton = add_gate, .addHorizontalSlider = add, .addNumEntry = add};
    initmydsp(&plugin->dsp, rate);
    plugin->inputs = getNumInputsmydsp(&plugin->dsp);
    plugin->outputs = getNumOutputsmydsp(&plugin->dsp);
    buildUserInterfacemydsp(&plugin->dsp, &glue);
    return plugin;
}

static void connect(Plugin *plugin, uint32_t port, void *data) { plugin->ports[port] = data; }

static void compute(Plugin *plugin, int start, int end) {
    float *channels[MOST];
    for (int at = 0; at < plugin->inputs + plugin->outputs; at++) channels[at] = (float *)plugin->ports[at] + start;
    if (end > start) computemydsp(&plugin->dsp, end - start, channels, channels + plugin->inputs);
}

typedef struct {
    int64_t frame;
    uint32_t size, type;
    uint8_t midi[8];
} Event;

static void run(Plugin *plugin, uint32_t frames) {
    void **rest = plugin->ports + plugin->inputs + plugin->outputs;
    const uint32_t *sequence = rest[0];
    const Event *event = (const Event *)(sequence + 4), *end = event + (sequence[0] - 8) / sizeof *event;
    int done = 0;
    for (int at = 0; at < plugin->count; at++) *plugin->zones[at] = *(float *)rest[1 + at];
    for (; plugin->gate && event < end; event++) {
        compute(plugin, done, event->frame);
        done = event->frame;
        if (event->midi[0] == 0x90) {
            plugin->key = event->midi[1];
            *plugin->freq = 440 * exp2f((plugin->key - 69) / 12.0f);
            *plugin->gain = event->midi[2] / 127.0f;
            *plugin->gate = 1;
        } else if (event->midi[1] == plugin->key) {
            *plugin->gate = 0;
        }
    }
    compute(plugin, done, frames);
}

const void *lv2_descriptor(uint32_t index) {
    static const void *descriptor[8] = {"urn:fewest:study", instantiate, connect, 0, run};
    return index ? 0 : descriptor;
}

#ifdef DESCRIBE
int main(void) {
    printf("@prefix lv2: <http://lv2plug.in/ns/lv2core#> .\n@prefix atom: <http://lv2plug.in/ns/ext/atom#> .\n"
           "<urn:fewest:study> a lv2:Plugin; lv2:binary <plugin.so>\n");
    Plugin *plugin = instantiate(0, 44100, 0, 0);
    int at = 0;
    for (; at < plugin->inputs + plugin->outputs; at++) {
        port(at, at < plugin->inputs ? "Input" : "Output", "lv2:Audio");
        printf(" ]\n");
    }
    port(at, "Input", "atom:Atom");
    printf("%s ] .\n", plugin->gate ? "; atom:supports <http://lv2plug.in/ns/ext/midi#MidiEvent>" : "");
}
#endif

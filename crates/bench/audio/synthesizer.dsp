// A subtractive synthesizer with one voice. Notes set `freq`, `gain` and `gate`.
import("stdfaust.lib");

gate = button("gate");
glide = si.smooth(ba.tau2pole(hslider("glide", 0.001, 0.001, 0.2, 0.0001)));
vibrato = 1 + hslider("vibrato", 0, 0, 0.05, 0.0001) * sin(2 * ma.PI * os.lf_sawpos(hslider("speed", 5, 0.5, 12, 0.01)));
pitch = glide(hslider("freq", 440, 8, 13000, 0.01)) * vibrato;

oscillator(i, frequency) = select3(nentry("shape %i", 0, 0, 2, 1), 2 * phase - 1, pulse, 4 * abs(phase - 0.5) - 1)
with {
    phase = os.lf_sawpos(frequency);
    pulse = 2 * (phase < hslider("width", 0.5, 0.05, 0.95, 0.01)) - 1;
};
second = pitch * 2 ^ (nentry("octave", 0, -2, 2, 1) + hslider("detune", 0, -0.05, 0.05, 0.0001));
balance = hslider("balance", 0.5, 0, 1, 0.01);
source = oscillator(1, pitch) * (1 - balance) + oscillator(2, second) * balance + no.noise * hslider("noise", 0, 0, 0.5, 0.01);

attack = hslider("attack", 0.01, 0.001, 0.3, 0.0001);
decay = hslider("decay", 0.1, 0.001, 0.3, 0.0001);
release = hslider("release", 0.1, 0.001, 0.3, 0.0001);
envelope = en.adsr(attack, decay, hslider("sustain", 0.7, 0, 1, 0.01), release, gate);
cutoff = min(16000, hslider("cutoff", 2000, 50, 10000, 0.01) * (1 + envelope * hslider("sweep", 0, 0, 4, 0.01)));
resonance = hslider("resonance", 1, 0.5, 8, 0.01);
filter = _ <: select2(nentry("filter", 0, 0, 1, 1), fi.svf.lp(cutoff, resonance), fi.svf.hp(cutoff, resonance));

process = source : filter : *(envelope * hslider("gain", 0.5, 0, 1, 0.01) / 2) : sp.panner(hslider("pan", 0.5, 0, 1, 0.01));

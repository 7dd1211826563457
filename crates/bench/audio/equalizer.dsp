// A stereo equalizer with two cuts and three bands, each of which is a bell or a shelf.
import("stdfaust.lib");

switch(is_on, stage) = _ <: select2(is_on, _, stage);
low_cut = switch(nentry("low cut", 0, 0, 1, 1), fi.highpass(2, hslider("low cut frequency", 80, 20, 1000, 0.01)));
high_cut = switch(nentry("high cut", 0, 0, 1, 1), fi.lowpass(2, hslider("high cut frequency", 12000, 1000, 20000, 0.01)));
band(i, start) = _ <: fi.peak_eq_cq(gain, centre, q), fi.lowshelf(1, gain, centre), fi.highshelf(1, gain, centre)
    : select3(nentry("band %i shape", 0, 0, 2, 1))
with {
    centre = hslider("band %i frequency", start, 30, 16000, 0.01);
    gain = hslider("band %i gain", 0, -18, 18, 0.01);
    q = hslider("band %i q", 1, 0.3, 8, 0.01);
};
output = *(hslider("output", 0, -24, 12, 0.01) : ba.db2linear : si.smoo);

process = par(channel, 2, low_cut : band(1, 200) : band(2, 1000) : band(3, 5000) : high_cut : output);

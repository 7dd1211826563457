// A stereo compressor with a knee, two detectors, a gate and a limiter.
import("stdfaust.lib");

threshold = hslider("threshold", -18, -60, 0, 0.01);
ratio = hslider("ratio", 4, 1, 20, 0.01);
knee = hslider("knee", 6, 0.1, 18, 0.01);
attack = hslider("attack", 10, 0.1, 100, 0.01) / 1000;
release = hslider("release", 100, 5, 500, 0.01) / 1000;
link = hslider("link", 1, 0, 1, 0.01);
wet = hslider("mix", 1, 0, 1, 0.01);
makeup = hslider("makeup", 0, 0, 24, 0.01) - nentry("automatic makeup", 0, 0, 1, 1) * curve(0) / 2;

side = _ <: select2(nentry("side filter", 0, 0, 1, 1), _, fi.highpass(1, hslider("side frequency", 100, 20, 2000, 0.01)));
detector = side <: select2(nentry("detector", 0, 0, 1, 1), abs, (^(2) : si.smooth(ba.tau2pole(0.005)) : sqrt));
curve(level) = select3((over > -knee / 2) + (over > knee / 2), 0, (over + knee / 2) ^ 2 / (2 * knee), over)
    * (1 / ratio - 1)
with {
    over = level - threshold;
};
gate(level) = nentry("gate", 0, 0, 1, 1) * max(-30, min(0, level - hslider("gate threshold", -50, -80, -20, 0.01)));
gain = si.lag_ud(attack, release) : max(1e-6) : ba.linear2db <: curve + gate + makeup : ba.db2linear;
limiter = _ <: select2(nentry("limiter", 0, 0, 1, 1), _, (max(-1) : min(1)));
channel(own, other) = own * (1 - wet + wet * gain(level)) : limiter
with {
    level = detector(own) * (1 - link) + max(detector(own), detector(other)) * link;
};

process(left, right) = channel(left, right), channel(right, left);

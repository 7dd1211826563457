//! The plugin as LADSPA. Its ports are the five parameters, two inputs and two outputs.

use std::ffi::{c_char, c_ulong};
use std::ptr::{null, null_mut};

use crate::sound::{Action, Sound, parameters};

#[repr(C)]
struct Descriptor {
    number: c_ulong,
    label: *const c_char,
    properties: i32,
    texts: [*const c_char; 3],
    port_count: c_ulong,
    port_kinds: *const i32,
    port_names: *const *const c_char,
    port_hints: *const Hint,
    data: usize,
    instantiate: extern "C" fn(usize, c_ulong) -> Box<Plugin>,
    connect: extern "C" fn(&mut Plugin, c_ulong, *mut f32),
    activate: extern "C" fn(&mut Plugin),
    run: unsafe extern "C" fn(&mut Plugin, c_ulong),
    rest: [usize; 4],
}

#[repr(C)]
struct Hint(i32, f32, f32);

struct Plugin {
    sound: Sound,
    rate: f64,
    ports: [*mut f32; 9],
}

#[unsafe(export_name = "ladspa_descriptor")]
extern "C" fn descriptor(index: c_ulong) -> *const Descriptor {
    if index > 0 {
        return null();
    }
    // Bounded at both ends, perhaps whole, and with a default of 0, the middle or 1.
    let hints = parameters().into_iter().map(|own| {
        let flags = 3 | if own.steps > 0 { 0x20 } else { 0 } | [0x200, 0xc0, 0x240][(own.default * 2.0) as usize];
        Hint(flags, 0.0, own.steps.max(1) as f32)
    });
    let names = [c"Gain", c"Mode", c"Tone", c"Spare", c"Choice", c"in", c"in", c"out", c"out"];
    Box::leak(Box::new(Descriptor {
        number: 1,
        label: c"one".as_ptr(),
        properties: 0,
        texts: [c"One".as_ptr(); 3],
        port_count: 9,
        port_kinds: const { &[5, 5, 5, 5, 5, 9, 9, 10, 10] }.as_ptr(),
        port_names: Vec::from(names.map(|name| name.as_ptr())).leak().as_ptr(),
        port_hints: hints.chain([(); 4].map(|()| Hint(0, 0.0, 0.0))).collect::<Vec<_>>().leak().as_ptr(),
        data: 0,
        instantiate,
        connect,
        activate,
        run,
        rest: [0; 4],
    }))
}

extern "C" fn instantiate(_: usize, rate: c_ulong) -> Box<Plugin> {
    Box::new(Plugin { sound: Sound::new(), rate: rate as f64, ports: [null_mut(); 9] })
}

extern "C" fn connect(plugin: &mut Plugin, port: c_ulong, memory: *mut f32) {
    plugin.ports[port as usize] = memory;
}

extern "C" fn activate(plugin: &mut Plugin) {
    plugin.sound.activate(plugin.rate);
}

unsafe extern "C" fn run(plugin: &mut Plugin, frames: c_ulong) {
    let ports = plugin.ports.as_mut_ptr();
    unsafe {
        (0..5).for_each(|id| plugin.sound.act(&Action::Set(id, (**ports.add(id as usize)).into())));
        plugin.sound.process([ports.add(5), ports.add(7)], frames as usize, &[]);
    }
}

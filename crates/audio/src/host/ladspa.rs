//! The LADSPA host.

use std::ffi::{c_char, c_int, c_ulong, c_void};
use std::ptr::null_mut;

use super::{Action, Block, Fallible, Instance, Library, Module, NOMINAL_RATE, Setup, require, text_at};
use crate::{Control, Description, Entry, Format, Layout};

type Handle = *mut c_void;

#[repr(C)]
struct Descriptor {
    number: c_ulong,
    label: *const c_char,
    properties: c_int,
    name: *const c_char,
    maker: *const c_char,
    copyright: *const c_char,
    port_count: c_ulong,
    port_kinds: *const c_int,
    port_names: *const *const c_char,
    port_hints: *const Hint,
    data: *mut c_void,
    instantiate: unsafe extern "C" fn(*const Descriptor, c_ulong) -> Handle,
    connect: unsafe extern "C" fn(Handle, c_ulong, *mut f32),
    activate: Option<unsafe extern "C" fn(Handle)>,
    run: unsafe extern "C" fn(Handle, c_ulong),
    run_adding: *const c_void,
    set_adding_gain: *const c_void,
    deactivate: Option<unsafe extern "C" fn(Handle)>,
    cleanup: Option<unsafe extern "C" fn(Handle)>,
}

#[repr(C)]
struct Hint {
    flags: c_int,
    lower: f32,
    upper: f32,
}

const INPUT: c_int = 1;
const OUTPUT: c_int = 2;
const CONTROL: c_int = 4;
const AUDIO: c_int = 8;

const BROKEN_IN_PLACE: c_int = 2;

const BOUNDED_BELOW: c_int = 0x1;
const BOUNDED_ABOVE: c_int = 0x2;
const TOGGLED: c_int = 0x4;
const TIMES_RATE: c_int = 0x8;
const LOGARITHMIC: c_int = 0x10;
const INTEGER: c_int = 0x20;

pub fn load(module: &Module) -> Option<Fallible<Box<dyn Library>>> {
    let descriptor = module.symbol::<unsafe extern "C" fn(c_ulong) -> *const Descriptor>("ladspa_descriptor")?;
    Some(Ok(Box::new(Descriptors((0..).map_while(|index| unsafe { descriptor(index).as_ref() }).collect()))))
}

struct Descriptors(Vec<&'static Descriptor>);

impl Library for Descriptors {
    fn entries(&self) -> Vec<Entry> {
        self.0.iter().map(|own| own.entry()).collect()
    }

    fn create(&self, entry: &Entry) -> Fallible<Box<dyn Instance>> {
        let raw = *self.0.iter().find(|own| own.entry().id == entry.id).ok_or("is gone")?;
        Ok(Box::new(Plugin { raw, handle: null_mut(), values: vec![0.0; raw.port_count as usize] }))
    }
}

impl Descriptor {
    fn entry(&self) -> Entry {
        unsafe { Entry { id: text_at(self.label), name: text_at(self.name) } }
    }

    fn ports(&self, kind: c_int) -> impl Iterator<Item = usize> {
        (0..self.port_count as usize).filter(move |&port| unsafe { *self.port_kinds.add(port) } & kind == kind)
    }

    fn port_name(&self, port: usize) -> String {
        unsafe { text_at(*self.port_names.add(port)) }
    }

    fn control(&self, port: usize) -> Control {
        let Hint { flags, lower, upper } = unsafe { self.port_hints.add(port).read() };
        let has = |flag| flags & flag != 0;
        let scale = if has(TIMES_RATE) { NOMINAL_RATE } else { 1.0 };
        let bound = |flag, bound: f32| (has(flag) && !has(TOGGLED)).then_some(f64::from(bound) * scale);
        let (min, max) = (bound(BOUNDED_BELOW, lower), bound(BOUNDED_ABOVE, upper));
        let (low, high) = (min.unwrap_or(0.0), max.unwrap_or(1.0));
        let between = |share: f64| match has(LOGARITHMIC) && low > 0.0 {
            true => low * libm::pow(high / low, share),
            false => low + (high - low) * share,
        };
        let default = match flags >> 6 & 0xf {
            code @ 1..=5 => f64::from(between(f64::from(code - 1) / 4.0) as f32),
            9 => 1.0,
            10 => 100.0,
            11 => 440.0,
            _ => 0.0,
        };
        Control {
            id: port.to_string(),
            key: port as u32,
            name: self.port_name(port),
            min: min.unwrap_or(default.min(high - 1.0).min(0.0)),
            max: max.unwrap_or(default.max(low + 1.0)),
            default,
            is_stepped: has(TOGGLED | INTEGER),
            is_logarithmic: has(LOGARITHMIC),
            is_automatable: true,
            ..Control::default()
        }
    }
}

struct Plugin {
    raw: &'static Descriptor,
    handle: Handle,
    /// A place for each port. The plugin keeps pointers to those of control ports.
    values: Vec<f32>,
}

impl Instance for Plugin {
    fn describe(&mut self) -> Description {
        let count = |kind| self.raw.ports(kind | AUDIO).count();
        Description {
            vendor: unsafe { text_at(self.raw.maker) },
            parameters: self.raw.ports(INPUT | CONTROL).map(|port| self.raw.control(port)).collect(),
            layouts: vec![Layout::plain(count(INPUT), 0, count(OUTPUT))],
            works_in_place: self.raw.properties & BROKEN_IN_PLACE == 0,
            ..Description::bare(Format::Ladspa, &self.raw.entry())
        }
    }

    fn start(&mut self, setup: &Setup) -> Fallible {
        let defaults = self.describe().tidied().parameters.into_iter().map(|own| (own.key, own.default));
        defaults.chain(setup.values.iter().copied()).for_each(|(key, value)| self.values[key as usize] = value as f32);
        if self.handle.is_null() {
            self.handle = unsafe { (self.raw.instantiate)(self.raw, setup.rate as c_ulong) };
        }
        require(!self.handle.is_null(), "cannot be created")?;
        for port in self.raw.ports(CONTROL) {
            unsafe { (self.raw.connect)(self.handle, port as c_ulong, self.values.as_mut_ptr().add(port)) };
        }
        self.raw.activate.iter().for_each(|activate| unsafe { activate(self.handle) });
        Ok(())
    }

    fn process(&mut self, block: &mut Block) -> Fallible {
        for (_, action) in block.actions() {
            if let Action::Set(key, value) = action {
                self.values[key as usize] = value as f32;
            }
        }
        let ports = self.raw.ports(INPUT | AUDIO).chain(self.raw.ports(OUTPUT | AUDIO));
        for (port, &channel) in ports.zip(block.inputs.iter().chain(&*block.outputs)) {
            unsafe { (self.raw.connect)(self.handle, port as c_ulong, channel) };
        }
        unsafe { (self.raw.run)(self.handle, block.frames as c_ulong) };
        Ok(())
    }

    fn latency(&mut self) -> u32 {
        let is_latency = |&port: &usize| self.raw.port_name(port).trim_matches('_').eq_ignore_ascii_case("latency");
        self.raw.ports(OUTPUT | CONTROL).find(is_latency).map_or(0, |port| self.values[port] as u32)
    }

    fn stop(&mut self) {
        self.raw.deactivate.iter().for_each(|deactivate| unsafe { deactivate(self.handle) });
    }

    fn can_change_rate(&self) -> bool {
        false
    }

    fn destroy(&mut self) {
        self.raw.cleanup.iter().for_each(|cleanup| unsafe { cleanup(self.handle) });
    }
}

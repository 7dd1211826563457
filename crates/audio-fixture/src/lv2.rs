//! The plugin as LV2. `Gain` is set by messages and kept in its state, and the other parameters are ports.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{from_ref, null, null_mut};

use crate::has;
use crate::sound::{Action, Sound, echoes};

/// The `manifest.ttl` of a bundle whose library is `plugin.so`.
pub const MANIFEST: &str = r#"
@prefix atom: <http://lv2plug.in/ns/ext/atom#> .
@prefix lv2: <http://lv2plug.in/ns/lv2core#> .
@prefix patch: <http://lv2plug.in/ns/ext/patch#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix state: <http://lv2plug.in/ns/ext/state#> .
<urn:gain> a lv2:Parameter; rdfs:label "Gain"; rdfs:range atom:Float; lv2:minimum 0; lv2:maximum 1 .
<urn:one> a lv2:Plugin; lv2:binary <plugin.so>; patch:writable <urn:gain>;
    lv2:requiredFeature <http://lv2plug.in/ns/ext/urid#map>, state:loadDefaultState; state:state [ <urn:gain> 0.5 ];
    lv2:port [ lv2:index 0; a lv2:InputPort, atom:AtomPort; lv2:symbol "events"; atom:supports patch:Message,
        <http://lv2plug.in/ns/ext/midi#MidiEvent>, <http://lv2plug.in/ns/ext/time#Position> ],
    [ lv2:index 1; a lv2:InputPort, lv2:ControlPort; lv2:symbol "mode"; lv2:name "Mode"; lv2:maximum 2;
        lv2:portProperty lv2:integer ],
    [ lv2:index 2; a lv2:InputPort, lv2:ControlPort; lv2:symbol "tone"; lv2:name "Tone"; lv2:default 1 ],
    [ lv2:index 3; a lv2:InputPort, lv2:ControlPort; lv2:symbol "spare"; lv2:name "Spare"; lv2:minimum 0.25 ],
    [ lv2:index 4; a lv2:InputPort, lv2:ControlPort; lv2:symbol "choice"; lv2:name "Choice"; lv2:maximum 16;
        lv2:portProperty lv2:enumeration; lv2:scalePoint [ rdf:value 0 ], [ rdf:value 4 ], [ rdf:value 16 ] ],
    [ lv2:index 5; a lv2:InputPort, lv2:AudioPort ], [ lv2:index 6; a lv2:InputPort, lv2:AudioPort ],
    [ lv2:index 7; a lv2:OutputPort, lv2:AudioPort ], [ lv2:index 8; a lv2:OutputPort, lv2:AudioPort ],
    [ lv2:index 9; a lv2:OutputPort, atom:AtomPort ] .
"#;

#[repr(C)]
struct Descriptor {
    uri: *const c_char,
    instantiate: unsafe extern "C" fn(usize, f64, usize, *const &Feature) -> Box<Plugin>,
    connect: extern "C" fn(&mut Plugin, u32, *mut f32),
    activate: extern "C" fn(&mut Plugin),
    run: unsafe extern "C" fn(&mut Plugin, u32),
    ends: [usize; 2],
    extension: unsafe extern "C" fn(*const c_char) -> *const c_void,
}

#[repr(C)]
struct Feature(*const c_char, *const Map);

#[repr(C)]
#[derive(Clone, Copy)]
struct Map(usize, extern "C" fn(usize, *const c_char) -> u32);

struct Plugin {
    sound: Sound,
    rate: f64,
    ports: [*mut f32; 10],
    map: Map,
    tempo: f32,
}

impl Plugin {
    fn id(&self, name: &str) -> u32 {
        let prefix = if name.starts_with("urn:") { "" } else { "http://lv2plug.in/ns/ext/" };
        (self.map.1)(self.map.0, format!("{prefix}{name}\0").as_ptr().cast())
    }

    /// The first word of a property's value.
    fn property(&self, object: &[u32], key: &str) -> u32 {
        parts(object).find(|part| part[0] == self.id(key)).unwrap()[4]
    }
}

/// What a sequence or an object holds. Each part has two words, a size, a type and a body.
fn parts(body: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = &body[2..];
    std::iter::from_fn(move || rest.split_off(..4 + rest.get(2)?.div_ceil(8) as usize * 2))
}

#[unsafe(export_name = "lv2_descriptor")]
extern "C" fn descriptor(index: u32) -> *const Descriptor {
    let own = Descriptor { uri: c"urn:one".as_ptr(), instantiate, connect, activate, run, ends: [0; 2], extension };
    if index == 0 { Box::leak(Box::new(own)) } else { null() }
}

unsafe extern "C" fn instantiate(_: usize, rate: f64, _: usize, features: *const &Feature) -> Box<Plugin> {
    let is_map = |own: &&Feature| unsafe { CStr::from_ptr(own.0) }.to_bytes().ends_with(b"urid#map");
    let map = unsafe { *(0..).map(|at| *features.add(at)).find(is_map).unwrap().1 };
    let mut plugin = Plugin { sound: Sound::new(), rate, ports: [null_mut(); 10], map, tempo: 0.0 };
    plugin.sound.values[0] = f64::NAN;
    if has("renamed") {
        plugin.id("urn:what-moves-all-other-ids");
    }
    Box::new(plugin)
}

extern "C" fn connect(plugin: &mut Plugin, port: u32, memory: *mut f32) {
    plugin.ports[port as usize] = memory;
}

extern "C" fn activate(plugin: &mut Plugin) {
    plugin.sound.activate(plugin.rate);
}

unsafe extern "C" fn run(plugin: &mut Plugin, frames: u32) {
    let head = plugin.ports[0].cast::<u32>();
    let mut actions = Vec::new();
    for event in parts(unsafe { std::slice::from_raw_parts(head.add(2), *head as usize / 4) }) {
        let (frame, body) = (event[0] as usize, &event[4..]);
        if event[3] == plugin.id("midi#MidiEvent") {
            let [bytes @ .., _] = body[0].to_ne_bytes();
            actions.extend(Action::of_midi(bytes).map(|action| (frame, action)));
        } else if body[1] == plugin.id("time#Position") {
            plugin.tempo = f32::from_bits(plugin.property(body, "time#beatsPerMinute"));
        } else {
            assert_eq!(
                [body[1], plugin.property(body, "patch#property")],
                ["patch#Set", "urn:gain"].map(|own| plugin.id(own))
            );
            actions.push((frame, Action::Set(0, f32::from_bits(plugin.property(body, "patch#value")).into())));
        }
    }
    (1..5).for_each(|id| plugin.sound.act(&Action::Set(id, unsafe { *plugin.ports[id as usize] }.into())));
    let [.., spare, choice, _] = plugin.sound.values;
    assert!(plugin.tempo == 120.0 && spare >= 0.25 && [0.0, 4.0, 16.0].contains(&choice));
    let ports = plugin.ports.as_mut_ptr();
    unsafe { plugin.sound.process([ports.add(5), ports.add(7)], frames as usize, &actions) };
    let mut sent = vec![0, plugin.id("atom#Sequence"), 0, 0];
    for (frame, [status, key, velocity]) in echoes(&actions) {
        sent.extend([
            frame as u32,
            0,
            3,
            plugin.id("midi#MidiEvent"),
            u32::from_ne_bytes([status, key, velocity, 0]),
            0,
        ]);
    }
    sent[0] = size_of_val(&sent[2..]) as u32;
    unsafe { plugin.ports[9].cast::<u32>().copy_from(sent.as_ptr(), sent.len()) };
}

type Store = extern "C" fn(usize, u32, &u32, usize, u32, u32) -> i32;
type Retrieve = extern "C" fn(usize, u32, &mut usize, &mut u32, &mut u32) -> Option<&'static u32>;

unsafe extern "C" fn extension(uri: *const c_char) -> *const c_void {
    #[repr(C)]
    struct Keeper(extern "C" fn(&Plugin, Store, usize) -> i32, extern "C" fn(&mut Plugin, Retrieve, usize) -> i32);
    static KEEPER: Keeper = Keeper(save, restore);
    if unsafe { CStr::from_ptr(uri) }.to_bytes().ends_with(b"state#interface") {
        from_ref(&KEEPER).cast()
    } else {
        null()
    }
}

extern "C" fn save(plugin: &Plugin, store: Store, host: usize) -> i32 {
    store(host, plugin.id("urn:gain"), &(plugin.sound.values[0] as f32).to_bits(), 4, plugin.id("atom#Float"), 3);
    store(host, plugin.id("urn:maker"), &plugin.id("urn:one"), 4, plugin.id("atom#URID"), 3)
}

extern "C" fn restore(plugin: &mut Plugin, retrieve: Retrieve, host: usize) -> i32 {
    let get = |key| retrieve(host, plugin.id(key), &mut 0, &mut 0, &mut 0).copied();
    let (gain, is_foreign) = (get("urn:gain"), get("urn:maker").is_some_and(|maker| maker != plugin.id("urn:one")));
    plugin.sound.values[0] = f32::from_bits(gain.unwrap()).into();
    is_foreign.into()
}

//! The plugin as VST2. With the fault `several` its library is a shell.

use std::ffi::c_void;
use std::ptr::null_mut;

use crate::has;
use crate::sound::{Action, Sound, echoes, parameters};

type Host = unsafe extern "C" fn(*mut c_void, i32, i32, isize, *mut c_void, f32) -> isize;

#[repr(C)]
struct Effect {
    magic: i32,
    dispatch: unsafe extern "C" fn(&mut Effect, i32, i32, isize, *mut u8, f32) -> isize,
    accumulate: usize,
    set: extern "C" fn(&mut Effect, i32, f32),
    get: extern "C" fn(&mut Effect, i32) -> f32,
    /// Of programs, parameters, inputs and outputs, and then the flags.
    counts: [i32; 5],
    reserved: [usize; 2],
    unused: [i32; 4],
    owners: [usize; 2],
    id: i32,
    version: i32,
    process: unsafe extern "C" fn(&mut Effect, *mut *mut f32, *mut *mut f32, i32),
    sound: Sound,
    rate: f64,
    due: Vec<(usize, Action)>,
    listed: usize,
    host: Host,
}

#[unsafe(export_name = "VSTPluginMain")]
unsafe extern "C" fn main(host: Host) -> Box<Effect> {
    const CURRENT_ID: i32 = 2;
    Box::new(Effect {
        magic: i32::from_be_bytes(*b"VstP"),
        dispatch,
        accumulate: 0,
        set,
        get,
        counts: [0, 5, 2, 2, 1 << 4 | 1 << 8],
        reserved: [0; 2],
        unused: [0; 4],
        owners: [0; 2],
        id: if has("several") { unsafe { host(null_mut(), CURRENT_ID, 0, 0, null_mut(), 0.0) as i32 } } else { 1 },
        version: 1,
        process,
        sound: Sound::new(),
        rate: 0.0,
        due: Vec::new(),
        listed: 0,
        host,
    })
}

unsafe extern "C" fn dispatch(
    own: &mut Effect,
    code: i32,
    index: i32,
    value: isize,
    data: *mut u8,
    rate: f32,
) -> isize {
    const NAMES: [&str; 3] = ["", "One", "Two"];
    let write = |text: &str| unsafe { data.copy_from(text.as_ptr(), text.len()) };
    match code {
        8 => write(parameters()[index as usize].name),
        10 => own.rate = rate.into(),
        12 if value == 1 => own.sound.activate(own.rate),
        25 => unsafe {
            for at in 0..*data.cast::<i32>() as usize {
                let event = *data.cast::<*const u8>().add(2 + at);
                own.due.extend(
                    Action::of_midi(*event.add(24).cast()).map(|own| (*event.add(8).cast::<u32>() as usize, own)),
                );
            }
        },
        26 => return 1,
        35 => return if own.id == 0 { 10 } else { 1 },
        45 => write(NAMES[own.id as usize]),
        70 if own.listed < 2 => {
            own.listed += 1;
            write(NAMES[own.listed]);
            return own.listed as isize;
        }
        _ => {}
    }
    0
}

extern "C" fn set(effect: &mut Effect, index: i32, value: f32) {
    let own = &parameters()[index as usize];
    let plain = if own.steps > 0 { (value * own.steps as f32).round() } else { value };
    effect.sound.act(&Action::Set(own.id, plain.into()));
}

extern "C" fn get(effect: &mut Effect, index: i32) -> f32 {
    let own = &parameters()[index as usize];
    effect.sound.values[own.id as usize] as f32 / own.steps.max(1) as f32
}

unsafe extern "C" fn process(effect: &mut Effect, ins: *mut *mut f32, outs: *mut *mut f32, frames: i32) {
    let due = std::mem::take(&mut effect.due);
    unsafe { effect.sound.process([ins, outs], frames as usize, &due) };
    for (frame, [status, key, velocity]) in echoes(&due) {
        let event = [1, 32, frame as u32, 0, 0, 0, u32::from_ne_bytes([status, key, velocity, 0]), 0];
        unsafe { (effect.host)(null_mut(), 8, 0, 0, [1, 0, event.as_ptr() as usize].as_mut_ptr().cast(), 0.0) };
    }
}

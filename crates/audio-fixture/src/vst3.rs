//! The plugin as VST3, in two halves.

#![allow(clippy::unnecessary_cast)]

use std::cell::RefCell;
use std::ffi::{c_char, c_void};
use std::mem::zeroed;
use std::ptr::null_mut;

use vst3::Steinberg::Vst::*;
use vst3::Steinberg::*;
use vst3::{Class, ComRef, ComWrapper};

use crate::sound::{Action, Sound, echoes, parameters};
use crate::{enter, has};

const PROCESSOR: TUID = [1; 16];
const CONTROLLER: TUID = [2; 16];

/// The parameter that stands for pitch bend.
const BEND: ParamID = 100;

/// Methods that do nothing but give a constant.
macro_rules! constant {
    ($($name:ident($($argument:ty),*) -> $result:ty = $value:expr;)*) => {
        $(unsafe fn $name(&self, $(_: $argument),*) -> $result { $value })*
    };
}

#[unsafe(export_name = "GetPluginFactory")]
extern "system" fn factory() -> *mut IPluginFactory {
    if enter() { ComWrapper::new(Factory).to_com_ptr::<IPluginFactory>().unwrap().into_raw() } else { null_mut() }
}

struct Factory;

impl Class for Factory {
    type Interfaces = (IPluginFactory,);
}

impl IPluginFactoryTrait for Factory {
    constant! {
        getFactoryInfo(*mut PFactoryInfo) -> tresult = kResultOk;
        countClasses() -> i32 = 2;
    }

    unsafe fn getClassInfo(&self, index: i32, info: *mut PClassInfo) -> tresult {
        let (id, category) =
            [(CONTROLLER, "Component Controller Class"), (PROCESSOR, "Audio Module Class")][index as usize];
        let info = unsafe { &mut *info };
        info.cid = id;
        info.category.iter_mut().zip(category.bytes()).for_each(|(place, byte)| *place = byte as c_char);
        info.name.iter_mut().zip(*b"One").for_each(|(place, byte)| *place = byte as c_char);
        kResultOk
    }

    unsafe fn createInstance(&self, class: FIDString, wanted: FIDString, object: *mut *mut c_void) -> tresult {
        let made = match unsafe { *class.cast::<TUID>() } {
            PROCESSOR => ComWrapper::new(Processor(Sound::new().into())).to_com_ptr::<FUnknown>(),
            _ => ComWrapper::new(Controller).to_com_ptr::<FUnknown>(),
        };
        let made = made.unwrap();
        unsafe { ((*(*made.as_ptr()).vtbl).queryInterface)(made.as_ptr(), wanted.cast(), object) }
    }
}

struct Processor(RefCell<Sound>);

impl Class for Processor {
    type Interfaces = (IComponent, IAudioProcessor);
}

impl IPluginBaseTrait for Processor {
    constant! {
        initialize(*mut FUnknown) -> tresult = kResultOk;
        terminate() -> tresult = kResultOk;
    }
}

impl IComponentTrait for Processor {
    constant! {
        setIoMode(IoMode) -> tresult = kResultOk;
        getBusCount(MediaType, BusDirection) -> i32 = 1;
        getRoutingInfo(*mut RoutingInfo, *mut RoutingInfo) -> tresult = kNotImplemented;
        activateBus(MediaType, BusDirection, i32, TBool) -> tresult = kResultOk;
        setActive(TBool) -> tresult = kResultOk;
    }

    unsafe fn getControllerClassId(&self, class: *mut TUID) -> tresult {
        unsafe { *class = CONTROLLER };
        kResultOk
    }

    unsafe fn getBusInfo(&self, _: MediaType, _: BusDirection, _: i32, bus: *mut BusInfo) -> tresult {
        unsafe { (*bus).channelCount = 2 };
        kResultOk
    }

    unsafe fn setState(&self, stream: *mut IBStream) -> tresult {
        let (mut state, mut size) = ([0_u8; 100], 0);
        unsafe { ComRef::from_raw(stream).unwrap().read(state.as_mut_ptr().cast(), 100, &mut size) };
        assert!(self.0.borrow().rate > 0.0, "a state comes before the sample rate");
        self.0.borrow_mut().load(&state[..size as usize]);
        kResultOk
    }

    unsafe fn getState(&self, stream: *mut IBStream) -> tresult {
        let mut state = self.0.borrow().save();
        unsafe { ComRef::from_raw(stream).unwrap().write(state.as_mut_ptr().cast(), state.len() as i32, null_mut()) }
    }
}

impl IAudioProcessorTrait for Processor {
    constant! {
        setBusArrangements(*mut SpeakerArrangement, i32, *mut SpeakerArrangement, i32) -> tresult = kResultFalse;
        getBusArrangement(BusDirection, i32, *mut SpeakerArrangement) -> tresult = kResultFalse;
        canProcessSampleSize(i32) -> tresult = kResultOk;
        getLatencySamples() -> u32 = u32::from(crate::has("reports"));
        setProcessing(TBool) -> tresult = kNotImplemented;
        getTailSamples() -> u32 = 0;
    }

    unsafe fn setupProcessing(&self, setup: *mut ProcessSetup) -> tresult {
        self.0.borrow_mut().activate(unsafe { (*setup).sampleRate });
        kResultOk
    }

    unsafe fn process(&self, data: *mut ProcessData) -> tresult {
        let mut actions = Vec::new();
        unsafe {
            let data = &*data;
            let changes = ComRef::from_raw(data.inputParameterChanges).unwrap();
            for queue in
                (0..changes.getParameterCount()).filter_map(|at| ComRef::from_raw(changes.getParameterData(at)))
            {
                let own = parameters().into_iter().find(|own| own.id == queue.getParameterId());
                for point in 0..queue.getPointCount() {
                    let (mut offset, mut value) = (0, 0.0);
                    queue.getPoint(point, &mut offset, &mut value);
                    let set = own.as_ref().map(|own| Action::Set(own.id, value * f64::from(own.steps.max(1))));
                    actions.push((offset as usize, set.unwrap_or(Action::Bend(value as f32))));
                }
            }
            let events = ComRef::from_raw(data.inputEvents).unwrap();
            for at in 0..events.getEventCount() {
                let mut event: Event = zeroed();
                events.getEvent(at, &mut event);
                let is_on = event.r#type == Event_::EventTypes_::kNoteOnEvent as u16;
                let velocity = if is_on { event.__field0.noteOn.velocity } else { 0.0 };
                let is_key = is_on || event.r#type == Event_::EventTypes_::kNoteOffEvent as u16;
                actions.extend(is_key.then_some((event.sampleOffset as usize, Action::Key(velocity))));
            }
            let channels = [data.inputs, data.outputs].map(|bus| (*bus).__field0.channelBuffers32);
            self.0.borrow_mut().process(channels, data.numSamples as usize, &actions);
            for (frame, [_, key, velocity]) in echoes(&actions) {
                let mut event = Event { sampleOffset: frame as i32, ..zeroed() };
                (event.__field0.noteOn.pitch, event.__field0.noteOn.velocity) =
                    (key.into(), f32::from(velocity) / 127.0);
                ComRef::from_raw(data.outputEvents).unwrap().addEvent(&mut event);
            }
        }
        kResultOk
    }
}

struct Controller;

impl Class for Controller {
    type Interfaces = (IEditController, IMidiMapping);
}

impl IMidiMappingTrait for Controller {
    unsafe fn getMidiControllerAssignment(&self, _: i32, _: i16, controller: CtrlNumber, id: *mut ParamID) -> tresult {
        unsafe { *id = BEND };
        if controller == ControllerNumbers_::kPitchBend as CtrlNumber { kResultOk } else { kResultFalse }
    }
}

impl IPluginBaseTrait for Controller {
    constant! {
        initialize(*mut FUnknown) -> tresult = kResultOk;
        terminate() -> tresult = kResultOk;
    }
}

impl IEditControllerTrait for Controller {
    constant! {
        setComponentState(*mut IBStream) -> tresult = kResultOk;
        setState(*mut IBStream) -> tresult = kResultOk;
        getState(*mut IBStream) -> tresult = kResultOk;
        getParameterCount() -> i32 = parameters().len() as i32 + 2;
        getParamValueByString(ParamID, *mut TChar, *mut f64) -> tresult = kNotImplemented;
        getParamNormalized(ParamID) -> f64 = 0.0;
        setParamNormalized(ParamID, f64) -> tresult = kResultOk;
        setComponentHandler(*mut IComponentHandler) -> tresult = kResultOk;
        createView(FIDString) -> *mut IPlugView = null_mut();
    }

    /// The last two are a meter and pitch bend, which is not hidden.
    unsafe fn getParameterInfo(&self, index: i32, info: *mut ParameterInfo) -> tresult {
        use ParameterInfo_::ParameterFlags_::{kCanAutomate, kIsReadOnly};
        let info = unsafe { &mut *info };
        (info.id, info.flags) = if index % 2 == 0 { (BEND, 0) } else { (99, kIsReadOnly as i32) };
        if let Some(own) = parameters().get(index as usize) {
            (info.id, info.flags, info.stepCount) = (own.id, kCanAutomate as i32, own.steps);
            info.defaultNormalizedValue = own.default / f64::from(own.steps.max(1));
            info.title.iter_mut().zip(own.name.bytes()).for_each(|(place, byte)| *place = byte.into());
        }
        kResultOk
    }

    unsafe fn getParamStringByValue(&self, _: ParamID, value: f64, text: *mut String128) -> tresult {
        let words = format!("{} percent", 100.0 * value);
        unsafe { &mut *text }.iter_mut().zip(words.bytes()).for_each(|(place, byte)| *place = byte.into());
        if has("worded") { kResultOk } else { kNotImplemented }
    }

    unsafe fn normalizedParamToPlain(&self, _: ParamID, value: f64) -> f64 {
        value
    }

    unsafe fn plainParamToNormalized(&self, _: ParamID, value: f64) -> f64 {
        value
    }
}

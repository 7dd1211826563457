//! The VST3 host.

// The types of the bindings' constants differ between platforms.
#![allow(clippy::unnecessary_cast)]

mod midi;
mod objects;

use std::collections::HashSet;
use std::mem::zeroed;
use std::ptr::null_mut;

use itertools::Itertools;
use vst3::Steinberg::Vst::BusDirections_::{kInput, kOutput};
use vst3::Steinberg::Vst::MediaTypes_::{kAudio, kEvent};
use vst3::Steinberg::Vst::ParameterInfo_::ParameterFlags_::*;
use vst3::Steinberg::Vst::ProcessContext_::StatesAndFlags_::*;
use vst3::Steinberg::Vst::*;
use vst3::Steinberg::*;
use vst3::{ComPtr, ComWrapper, Interface};

use self::objects::{Application, Changes, Events, Stream, lend};
use super::{Action, Block, Fallible, Instance, Library, Module, Setup, TEMPO};
use super::{leak, platform, require, text_in, with_unit};
use crate::midi::Midi;
use crate::{Bus, Control, Description, Entry, Format, Layout};

const AUDIO: i32 = kAudio as i32;
const INPUT: i32 = kInput as i32;
const OUTPUT: i32 = kOutput as i32;
const REAL_TIME: i32 = ProcessModes_::kRealtime as i32;
const FLOAT: i32 = SymbolicSampleSizes_::kSample32 as i32;

/// The speakers of the main buses that a plugin is offered. A layout's key is a place in this list.
const OFFERS: [[SpeakerArrangement; 2]; 4] = {
    use SpeakerArr::{k51, kMono, kStereo};
    [[kStereo, kStereo], [kMono, kMono], [kMono, kStereo], [k51, k51]]
};

pub fn load(module: &Module) -> Option<Fallible<Box<dyn Library>>> {
    let factory = module.symbol::<unsafe extern "system" fn() -> *mut IPluginFactory>("GetPluginFactory")?;
    let open = || {
        require(platform::enter_vst3(module)?, "does not load: its entry point refuses")?;
        let raw = unsafe { ComPtr::from_raw(factory()) }.ok_or("has no factory of plugins")?;
        let application = &*leak(ComWrapper::new(Application));
        if let Some(factory) = raw.cast::<IPluginFactory3>() {
            unsafe { factory.setHostContext(lend(application)) };
        }
        Ok(Box::new(Factory { raw, application }) as _)
    };
    Some(open())
}

struct Factory {
    raw: ComPtr<IPluginFactory>,
    application: &'static ComWrapper<Application>,
}

impl Factory {
    fn classes(&self) -> impl Iterator<Item = (i32, PClassInfo)> {
        (0..unsafe { self.raw.countClasses() }).filter_map(|index| {
            let mut info: PClassInfo = unsafe { zeroed() };
            let is_known = unsafe { self.raw.getClassInfo(index, &mut info) } == kResultOk;
            (is_known && text_in(&info.category) == "Audio Module Class").then_some((index, info))
        })
    }

    fn make<I: Interface>(&self, class: &TUID) -> Option<ComPtr<I>> {
        let mut object = null_mut();
        let result = unsafe { self.raw.createInstance(class.as_ptr(), I::IID.as_ptr().cast(), &mut object) };
        if result == kResultOk { unsafe { ComPtr::from_raw(object.cast()) } } else { None }
    }

    /// The controller of a plugin that comes in two halves.
    fn other_half(&self, component: &ComPtr<IComponent>) -> Option<ComPtr<IEditController>> {
        let mut class: TUID = [0; 16];
        (unsafe { component.getControllerClassId(&mut class) } == kResultOk).then_some(())?;
        let controller = self.make::<IEditController>(&class)?;
        (unsafe { controller.initialize(lend(self.application)) } == kResultOk).then_some(controller)
    }

    fn bare(&self, index: i32, entry: &Entry) -> Description {
        let (mut class, mut maker): (PClassInfo2, PFactoryInfo) = unsafe { zeroed() };
        unsafe { self.raw.getFactoryInfo(&mut maker) };
        if let Some(factory) = self.raw.cast::<IPluginFactory2>() {
            unsafe { factory.getClassInfo2(index, &mut class) };
        }
        let vendor = text_in(if class.vendor[0] == 0 { &maker.vendor } else { &class.vendor });
        Description { vendor, release: text_in(&class.version), ..Description::bare(Format::Vst3, entry) }
    }
}

/// The same on every platform: Windows keeps the first three fields of an id in the other byte order.
fn class_id(class: &TUID) -> String {
    let mut bytes: [u8; 16] = bytemuck::cast(*class);
    if cfg!(windows) {
        [0..4, 4..6, 6..8].into_iter().for_each(|field| bytes[field].reverse());
    }
    format!("{:032X}", u128::from_be_bytes(bytes))
}

impl Library for Factory {
    fn entries(&self) -> Vec<Entry> {
        self.classes().map(|(_, info)| Entry { id: class_id(&info.cid), name: text_in(&info.name) }).collect()
    }

    fn create(&self, entry: &Entry) -> Fallible<Box<dyn Instance>> {
        let (index, info) = self.classes().find(|(_, info)| class_id(&info.cid) == entry.id).ok_or("is gone")?;
        let component = self.make::<IComponent>(&info.cid).ok_or("cannot be created")?;
        require(unsafe { component.initialize(lend(self.application)) } == kResultOk, "cannot be initialised")?;
        let processor = component.cast().ok_or("processes no sound")?;
        let own = component.cast::<IEditController>();
        let (is_split, controller) = (own.is_none(), own.or_else(|| self.other_half(&component)));
        let mut plugin = Plugin {
            bare: self.bare(index, entry),
            component,
            processor,
            controller,
            is_split,
            setup: None,
            changes: [(); 2].map(|()| ComWrapper::new(Changes::default())),
            events: [(); 2].map(|()| ComWrapper::new(Events::default())),
        };
        if let Some(controller) = &plugin.controller {
            unsafe { controller.setComponentHandler(lend(self.application)) };
        }
        if let Some([one, other]) = plugin.connection() {
            unsafe { (one.connect(other.as_ptr()), other.connect(one.as_ptr())) };
        }
        if let Some(state) = is_split.then(|| plugin.save().ok()).flatten() {
            plugin.tell_controller(&state);
        }
        Ok(Box::new(plugin))
    }
}

struct Plugin {
    bare: Description,
    processor: ComPtr<IAudioProcessor>,
    controller: Option<ComPtr<IEditController>>,
    /// Released after the others, which some plugins count on.
    component: ComPtr<IComponent>,
    is_split: bool,
    setup: Option<Setup>,
    /// To the plugin, and from it.
    changes: [ComWrapper<Changes>; 2],
    events: [ComWrapper<Events>; 2],
}

fn wide_text(text: &String128) -> String {
    let units: Vec<u16> = text.iter().map(|&unit| unit as u16).take_while(|&unit| unit != 0).collect();
    String::from_utf16_lossy(&units).trim().to_owned()
}

impl Plugin {
    fn connection(&self) -> Option<[ComPtr<IConnectionPoint>; 2]> {
        Some([self.component.cast()?, self.controller.as_ref().filter(|_| self.is_split)?.cast()?])
    }

    fn tell_controller(&self, state: &[u8]) {
        if let Some(controller) = &self.controller {
            unsafe { controller.setComponentState(lend(&Stream::of(state))) };
        }
    }

    fn parameters(&self) -> impl Iterator<Item = ParameterInfo> {
        self.controller.iter().flat_map(|controller| {
            (0..unsafe { controller.getParameterCount() }).filter_map(|index| {
                let mut info: ParameterInfo = unsafe { zeroed() };
                (unsafe { controller.getParameterInfo(index, &mut info) } == kResultOk).then_some(info)
            })
        })
    }

    fn control(&self, info: ParameterInfo) -> Control {
        let steps = f64::from(info.stepCount.max(1));
        let plain =
            |own: &ComPtr<IEditController>| [0.0, 1.0].map(|end| unsafe { own.normalizedParamToPlain(info.id, end) });
        Control {
            id: info.id.to_string(),
            key: info.id,
            name: wide_text(&info.title),
            max: steps,
            default: info.defaultNormalizedValue * steps,
            is_stepped: info.stepCount > 0,
            is_automatable: info.flags & kCanAutomate as i32 != 0,
            is_bypass: info.flags & kIsBypass as i32 != 0,
            plain: self.controller.as_ref().map(plain),
            ..Control::default()
        }
    }

    fn buses(&self, direction: i32) -> Vec<Bus> {
        let bus = |index| {
            let mut info: BusInfo = unsafe { zeroed() };
            unsafe { self.component.getBusInfo(AUDIO, direction, index, &mut info) };
            let is_main = info.busType == BusTypes_::kMain as i32;
            Bus {
                name: wide_text(&info.name),
                channels: info.channelCount.max(0) as usize,
                is_main,
                is_connected: true,
            }
        };
        (0..unsafe { self.component.getBusCount(AUDIO, direction) }).map(bus).collect()
    }

    /// Asks for other speakers on the main buses, or confirms those that they have.
    fn arrange(&self, key: Option<u32>) -> bool {
        let [mut inputs, mut outputs] = [INPUT, OUTPUT].map(|direction| {
            let speakers = |index| {
                let mut own = 0;
                unsafe { self.processor.getBusArrangement(direction, index, &mut own) };
                key.filter(|_| index == 0).map_or(own, |key| OFFERS[key as usize][direction as usize])
            };
            (0..unsafe { self.component.getBusCount(AUDIO, direction) }).map(speakers).collect::<Vec<_>>()
        });
        let (ins, outs) = (inputs.len() as i32, outputs.len() as i32);
        unsafe { self.processor.setBusArrangements(inputs.as_mut_ptr(), ins, outputs.as_mut_ptr(), outs) == kResultOk }
    }

    fn takes_notes(&self) -> bool {
        unsafe { self.component.getBusCount(kEvent as i32, INPUT) > 0 }
    }

    fn queue(&self, (offset, action): (u32, Action)) {
        match action {
            Action::Set(key, value) => {
                let queue = self.changes[0].queue(key).1;
                let mut points = queue.points.borrow_mut();
                points.pop_if(|last| last.0 == offset as i32);
                points.push((offset as i32, value));
            }
            Action::Midi(message) => self.send(offset, message),
        }
    }

    fn send(&self, offset: u32, message: Midi) {
        self.events[0].0.borrow_mut().extend(midi::event(offset, message));
        if let Some((controller, value)) = midi::controller(message)
            && let Some(key) = self.assignment(message.channel(), controller)
        {
            self.queue((offset, Action::Set(key, value)));
        }
    }

    /// The parameter that stands for a MIDI controller.
    fn assignment(&self, channel: i16, controller: i16) -> Option<ParamID> {
        let (mapping, mut key) = (self.controller.as_ref()?.cast::<IMidiMapping>()?, kNoParamId);
        let result = unsafe { mapping.getMidiControllerAssignment(0, channel, controller, &mut key) };
        (result == kResultOk && key != kNoParamId).then_some(key)
    }
}

impl Instance for Plugin {
    fn describe(&mut self) -> Description {
        // Frameworks list a parameter for each controller of each channel, and many do not hide those.
        let controllers = (0..16).cartesian_product(0..midi::CONTROLLERS);
        let assigned: HashSet<_> = controllers.filter_map(|(channel, own)| self.assignment(channel, own)).collect();
        let is_settable = |info: &ParameterInfo| {
            info.flags & (kIsReadOnly | kIsHidden | kIsProgramChange) as i32 == 0
                && (info.flags & kCanAutomate as i32 != 0 || !assigned.contains(&info.id))
        };
        let parameters = self.parameters().filter(is_settable).map(|info| self.control(info)).collect();
        let keys = [None].into_iter().chain((0..OFFERS.len() as u32).map(Some));
        let accepted = keys.filter(|&key| key.is_none() || self.arrange(key));
        let layouts =
            accepted.map(|key| Layout { key, inputs: self.buses(INPUT), outputs: self.buses(OUTPUT) }).collect();
        let (takes_notes, has_state) = (self.takes_notes(), self.save().is_ok());
        Description { parameters, layouts, takes_notes, has_state, ..self.bare.clone() }
    }

    fn show(&mut self, key: u32, value: f64) -> Option<String> {
        let (info, mut text) = (self.parameters().find(|info| info.id == key)?, [0; 128]);
        let result = unsafe { self.controller.as_ref()?.getParamStringByValue(key, value, &mut text) };
        (result == kResultOk).then(|| with_unit(&wide_text(&text), &wide_text(&info.units)))
    }

    fn load(&mut self, state: &[u8]) -> Fallible {
        require(unsafe { self.component.setState(lend(&Stream::of(state))) } == kResultOk, "refuses the saved state")?;
        self.tell_controller(state);
        Ok(())
    }

    fn save(&mut self) -> Fallible<Vec<u8>> {
        let stream = Stream::of(&[]);
        require(unsafe { self.component.getState(lend(&stream)) } == kResultOk, "fails to save its state")?;
        Ok(stream.bytes.take())
    }

    fn prepare(&mut self, setup: &Setup) -> Fallible {
        require(self.arrange(setup.layout.key) || setup.layout.key.is_none(), "refuses the layout")?;
        let mut wanted = ProcessSetup {
            processMode: REAL_TIME,
            symbolicSampleSize: FLOAT,
            maxSamplesPerBlock: setup.longest_block as i32,
            sampleRate: setup.rate.into(),
        };
        let result = unsafe { self.processor.setupProcessing(&mut wanted) };
        require(result == kResultOk, "refuses the sample rate or the block size")
    }

    fn start(&mut self, setup: &Setup) -> Fallible {
        self.prepare(setup)?;
        for (direction, buses) in [(INPUT, &setup.layout.inputs), (OUTPUT, &setup.layout.outputs)] {
            for (bus, index) in buses.iter().zip(0..) {
                unsafe { self.component.activateBus(AUDIO, direction, index, bus.is_connected.into()) };
            }
        }
        for direction in [INPUT, OUTPUT] {
            if unsafe { self.component.getBusCount(kEvent as i32, direction) } > 0 {
                unsafe { self.component.activateBus(kEvent as i32, direction, 0, 1) };
            }
        }
        // The processor learns of values only with a block.
        for &(key, value) in &setup.values {
            self.controller.iter().for_each(|controller| _ = unsafe { controller.setParamNormalized(key, value) });
            self.queue((0, Action::Set(key, value)));
        }
        require(unsafe { self.component.setActive(1) } == kResultOk, "refuses to be activated")?;
        // Many plugins answer that they do not implement this.
        unsafe { self.processor.setProcessing(1) };
        self.setup = Some(setup.clone());
        Ok(())
    }

    fn takes_timed_changes(&self) -> bool {
        true
    }

    fn process(&mut self, block: &mut Block) -> Fallible {
        let setup = self.setup.as_ref().ok_or("was not started")?;
        block.actions().for_each(|action| self.queue(action));
        let mut inputs = buffers(&setup.layout.inputs, block.inputs);
        let mut outputs = buffers(&setup.layout.outputs, block.outputs);
        let mut context = context(block, setup.rate.into());
        let mut data = ProcessData {
            processMode: REAL_TIME,
            symbolicSampleSize: FLOAT,
            numSamples: block.frames as i32,
            numInputs: inputs.len() as i32,
            numOutputs: outputs.len() as i32,
            inputs: if inputs.is_empty() { null_mut() } else { inputs.as_mut_ptr() },
            outputs: if outputs.is_empty() { null_mut() } else { outputs.as_mut_ptr() },
            inputParameterChanges: lend(&self.changes[0]),
            outputParameterChanges: lend(&self.changes[1]),
            inputEvents: lend(&self.events[0]),
            outputEvents: lend(&self.events[1]),
            processContext: &mut context,
        };
        let result = unsafe { self.processor.process(&mut data) };
        self.changes.iter().for_each(|changes| changes.0.borrow_mut().clear());
        self.events[0].0.borrow_mut().clear();
        require(result == kResultOk, "reports an error while processing")
    }

    fn latency(&mut self) -> u32 {
        unsafe { self.processor.getLatencySamples() }
    }

    fn stop(&mut self) {
        unsafe {
            self.processor.setProcessing(0);
            self.component.setActive(0);
        }
    }

    fn destroy(&mut self) {
        unsafe {
            if let Some([one, other]) = self.connection() {
                one.disconnect(other.as_ptr());
                other.disconnect(one.as_ptr());
            }
            self.controller.iter().filter(|_| self.is_split).for_each(|controller| _ = controller.terminate());
            self.component.terminate();
        }
    }
}

fn buffers(buses: &[Bus], mut channels: &mut [*mut f32]) -> Vec<AudioBusBuffers> {
    let buffer = |bus: &Bus| AudioBusBuffers {
        numChannels: bus.channels as i32,
        silenceFlags: 0,
        __field0: AudioBusBuffers__type0 {
            channelBuffers32: channels.split_off_mut(..bus.channels).unwrap_or_default().as_mut_ptr(),
        },
    };
    buses.iter().map(buffer).collect()
}

fn context(block: &Block, rate: f64) -> ProcessContext {
    let (beats, bar) = block.beats(rate);
    ProcessContext {
        state: (kPlaying | kTempoValid | kTimeSigValid | kProjectTimeMusicValid | kBarPositionValid | kContTimeValid)
            as u32,
        sampleRate: rate,
        projectTimeSamples: block.start as i64,
        continousTimeSamples: block.start as i64,
        projectTimeMusic: beats,
        barPositionMusic: bar,
        tempo: TEMPO,
        timeSigNumerator: 4,
        timeSigDenominator: 4,
        ..unsafe { zeroed() }
    }
}

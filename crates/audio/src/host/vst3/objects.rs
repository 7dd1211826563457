//! The objects that a VST3 plugin is handed.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;
use std::sync::Mutex;

use vst3::Steinberg::Vst::*;
use vst3::Steinberg::*;
use vst3::{Class, ComPtr, ComWrapper, Interface};

use super::midi;
use crate::host::receive;
use crate::locked;

/// A pointer that is valid while `object` lives.
pub fn lend<I: Interface, C: Class>(object: &ComWrapper<C>) -> *mut I {
    object.as_com_ref::<I>().map_or(null_mut(), |own| own.as_ptr())
}

/// Stores a result where the plugin asked for it, if it did.
unsafe fn put<T>(place: *mut T, value: Option<T>) -> tresult {
    let Some(value) = value else { return kResultFalse };
    if !place.is_null() {
        unsafe { place.write_unaligned(value) };
    }
    kResultOk
}

pub struct Application;

impl Class for Application {
    type Interfaces = (IHostApplication, IComponentHandler);
}

impl IHostApplicationTrait for Application {
    unsafe fn getName(&self, name: *mut String128) -> tresult {
        unsafe { put(name.cast(), Some(b"fewest\0".map(TChar::from))) }
    }

    unsafe fn createInstance(&self, class: *mut TUID, _: *mut TUID, object: *mut *mut c_void) -> tresult {
        let made = match unsafe { *class.cast::<[u8; 16]>() } {
            IMessage::IID => {
                let message = Message { id: RefCell::default(), attributes: ComWrapper::new(Attributes::default()) };
                ComWrapper::new(message).to_com_ptr::<IMessage>().map(|own| own.into_raw().cast())
            }
            IAttributeList::IID => {
                let list = ComWrapper::new(Attributes::default()).to_com_ptr::<IAttributeList>();
                list.map(|own| ComPtr::into_raw(own).cast())
            }
            _ => None,
        };
        unsafe { put(object, made) }
    }
}

impl IComponentHandlerTrait for Application {
    unsafe fn beginEdit(&self, _: ParamID) -> tresult {
        kResultOk
    }

    unsafe fn performEdit(&self, _: ParamID, _: ParamValue) -> tresult {
        kResultOk
    }

    unsafe fn endEdit(&self, _: ParamID) -> tresult {
        kResultOk
    }

    unsafe fn restartComponent(&self, _: int32) -> tresult {
        kResultOk
    }
}

/// What the two halves of a plugin send each other.
struct Message {
    id: RefCell<CString>,
    attributes: ComWrapper<Attributes>,
}

impl Class for Message {
    type Interfaces = (IMessage,);
}

impl IMessageTrait for Message {
    unsafe fn getMessageID(&self) -> FIDString {
        self.id.borrow().as_ptr()
    }

    unsafe fn setMessageID(&self, id: FIDString) {
        self.id.replace(if id.is_null() { CString::default() } else { unsafe { CStr::from_ptr(id) }.to_owned() });
    }

    unsafe fn getAttributes(&self) -> *mut IAttributeList {
        lend(&self.attributes)
    }
}

/// Every kind of value is kept as its bytes.
#[derive(Default)]
struct Attributes(Mutex<HashMap<CString, Vec<u8>>>);

impl Class for Attributes {
    type Interfaces = (IAttributeList,);
}

type Key = *const std::ffi::c_char;

impl Attributes {
    unsafe fn set(&self, id: Key, bytes: &[u8]) -> tresult {
        locked(&self.0).insert(unsafe { CStr::from_ptr(id) }.to_owned(), bytes.to_vec());
        kResultOk
    }

    unsafe fn get<T>(&self, id: Key, read: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        read(locked(&self.0).get(unsafe { CStr::from_ptr(id) })?)
    }
}

impl IAttributeListTrait for Attributes {
    unsafe fn setInt(&self, id: Key, value: int64) -> tresult {
        unsafe { self.set(id, &value.to_ne_bytes()) }
    }

    unsafe fn getInt(&self, id: Key, value: *mut int64) -> tresult {
        unsafe { put(value, self.get(id, |bytes| bytemuck::try_pod_read_unaligned(bytes).ok())) }
    }

    unsafe fn setFloat(&self, id: Key, value: f64) -> tresult {
        unsafe { self.set(id, &value.to_ne_bytes()) }
    }

    unsafe fn getFloat(&self, id: Key, value: *mut f64) -> tresult {
        unsafe { put(value, self.get(id, |bytes| bytemuck::try_pod_read_unaligned(bytes).ok())) }
    }

    unsafe fn setString(&self, id: Key, string: *const TChar) -> tresult {
        let units: Vec<TChar> = (0..).map(|at| unsafe { *string.add(at) }).take_while(|&unit| unit != 0).collect();
        unsafe { self.set(id, bytemuck::cast_slice(&units)) }
    }

    unsafe fn getString(&self, id: Key, string: *mut TChar, size: uint32) -> tresult {
        let copy = |bytes: &[u8]| {
            let units = (bytes.len() / 2).min((size as usize / 2).checked_sub(1)?);
            unsafe { string.cast::<u8>().copy_from(bytes.as_ptr(), units * 2) };
            Some(unsafe { put(string.add(units), Some(0)) })
        };
        unsafe { self.get(id, copy) }.unwrap_or(kResultFalse)
    }

    unsafe fn setBinary(&self, id: Key, data: *const c_void, size: uint32) -> tresult {
        unsafe { self.set(id, if size == 0 { &[] } else { std::slice::from_raw_parts(data.cast(), size as usize) }) }
    }

    unsafe fn getBinary(&self, id: Key, data: *mut *const c_void, size: *mut uint32) -> tresult {
        unsafe {
            put(size, self.get(id, |bytes| Some(bytes.len() as uint32)));
            put(data, self.get(id, |bytes| Some(bytes.as_ptr().cast())))
        }
    }
}

#[derive(Default)]
pub struct Stream {
    pub bytes: RefCell<Vec<u8>>,
    position: Cell<usize>,
}

impl Stream {
    pub fn of(bytes: &[u8]) -> ComWrapper<Stream> {
        ComWrapper::new(Stream { bytes: bytes.to_vec().into(), position: 0.into() })
    }
}

impl Class for Stream {
    type Interfaces = (IBStream,);
}

impl IBStreamTrait for Stream {
    unsafe fn read(&self, buffer: *mut c_void, wanted: int32, done: *mut int32) -> tresult {
        let bytes = self.bytes.borrow();
        let rest = bytes.get(self.position.get()..).unwrap_or_default();
        let count = rest.len().min(wanted.max(0) as usize);
        self.position.update(|position| position + count);
        unsafe {
            buffer.cast::<u8>().copy_from(rest.as_ptr(), count);
            put(done, Some(count as int32))
        }
    }

    unsafe fn write(&self, buffer: *mut c_void, count: int32, done: *mut int32) -> tresult {
        let (mut bytes, start, count) = (self.bytes.borrow_mut(), self.position.get(), count.max(0) as usize);
        let length = bytes.len().max(start + count);
        bytes.resize(length, 0);
        self.position.set(start + count);
        unsafe {
            bytes[start..].as_mut_ptr().copy_from(buffer.cast(), count);
            put(done, Some(count as int32))
        }
    }

    unsafe fn seek(&self, offset: int64, mode: int32, result: *mut int64) -> tresult {
        let origins = [0, self.position.get(), self.bytes.borrow().len()];
        let position = origins.get(mode as usize).and_then(|origin| origin.checked_add_signed(offset as isize));
        self.position.update(|old| position.unwrap_or(old));
        unsafe { put(result, position.map(|position| position as int64)) }
    }

    unsafe fn tell(&self, position: *mut int64) -> tresult {
        unsafe { put(position, Some(self.position.get() as int64)) }
    }
}

/// The changes of parameters in one block, either way.
#[derive(Default)]
pub struct Changes(pub RefCell<Vec<ComWrapper<Queue>>>);

pub struct Queue {
    id: ParamID,
    pub points: RefCell<Vec<(int32, ParamValue)>>,
}

impl Changes {
    /// The queue of a parameter and its place. It is added if need be.
    pub fn queue(&self, id: ParamID) -> (usize, ComWrapper<Queue>) {
        let mut queues = self.0.borrow_mut();
        let at = queues.iter().position(|queue| queue.id == id).unwrap_or_else(|| {
            queues.push(ComWrapper::new(Queue { id, points: RefCell::default() }));
            queues.len() - 1
        });
        (at, queues[at].clone())
    }
}

impl Class for Changes {
    type Interfaces = (IParameterChanges,);
}

impl IParameterChangesTrait for Changes {
    unsafe fn getParameterCount(&self) -> int32 {
        self.0.borrow().len() as int32
    }

    unsafe fn getParameterData(&self, index: int32) -> *mut IParamValueQueue {
        self.0.borrow().get(index as usize).map_or(null_mut(), lend)
    }

    unsafe fn addParameterData(&self, id: *const ParamID, index: *mut int32) -> *mut IParamValueQueue {
        let (at, queue) = self.queue(unsafe { *id });
        unsafe { put(index, Some(at as int32)) };
        lend(&queue)
    }
}

impl Class for Queue {
    type Interfaces = (IParamValueQueue,);
}

impl IParamValueQueueTrait for Queue {
    unsafe fn getParameterId(&self) -> ParamID {
        self.id
    }

    unsafe fn getPointCount(&self) -> int32 {
        self.points.borrow().len() as int32
    }

    unsafe fn getPoint(&self, index: int32, offset: *mut int32, value: *mut ParamValue) -> tresult {
        let point = self.points.borrow().get(index as usize).copied();
        unsafe {
            put(offset, point.map(|point| point.0));
            put(value, point.map(|point| point.1))
        }
    }

    unsafe fn addPoint(&self, offset: int32, value: ParamValue, index: *mut int32) -> tresult {
        let mut points = self.points.borrow_mut();
        points.push((offset, value));
        unsafe { put(index, Some(points.len() as int32 - 1)) }
    }
}

/// The notes of one block. What the plugin adds is received as MIDI.
#[derive(Default)]
pub struct Events(pub RefCell<Vec<Event>>);

impl Class for Events {
    type Interfaces = (IEventList,);
}

impl IEventListTrait for Events {
    unsafe fn getEventCount(&self) -> int32 {
        self.0.borrow().len() as int32
    }

    unsafe fn getEvent(&self, index: int32, event: *mut Event) -> tresult {
        unsafe { put(event, self.0.borrow().get(index as usize).copied()) }
    }

    unsafe fn addEvent(&self, event: *mut Event) -> tresult {
        let event = unsafe { &*event };
        receive(event.sampleOffset as u32, midi::message(event));
        kResultOk
    }
}

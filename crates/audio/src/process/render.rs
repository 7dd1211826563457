//! Feeds a plugin block by block.
//!
//! Sound streams from and to files through small buffers, since each fresh page costs a forked process a fault.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::protocol::{Answer, SAMPLES, STATE, Take};
use super::worker::overwrite;
use crate::Entry;
use crate::host::{Action, Block, Instance, Library, Setup, take_sent};
use crate::midi::Midi;

const BUFFER: usize = 32 << 10;

/// Vector instructions want channels to start at a multiple of this many samples.
const ALIGNMENT: usize = 16;

/// Why a task ended early.
pub enum Stop {
    /// The rest of a sentence about the plugin.
    Plugin(String),
    /// No fault of the plugin's.
    System(std::io::Error),
}

impl From<String> for Stop {
    fn from(why: String) -> Stop {
        Stop::Plugin(why)
    }
}

impl From<std::io::Error> for Stop {
    fn from(error: std::io::Error) -> Stop {
        Stop::System(error)
    }
}

/// Adds up the time that is spent in the plugin.
#[derive(Default)]
struct Stopwatch(Duration);

impl Stopwatch {
    fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), work());
        self.0 += start.elapsed();
        result
    }
}

pub fn render(library: &dyn Library, entry: &Entry, take: &Take, folder: &Path) -> Result<Answer, Stop> {
    let mut watch = Stopwatch::default();
    let mut plugin = watch.time(|| library.create(entry))?;
    if take.loads_state {
        let state = fs::read(folder.join(STATE))?;
        watch.time(|| plugin.prepare(&take.setup).and_then(|()| plugin.load(&state)))?;
    }
    if take.is_reused {
        let other = if take.setup.rate == 48000 { 44100 } else { 48000 };
        let setup =
            Setup { rate: if plugin.can_change_rate() { other } else { take.setup.rate }, ..take.setup.clone() };
        let events = take.events.iter().copied().filter(|event| matches!(event.action, Action::Midi(_))).collect();
        play(&mut *plugin, &Take { setup, events, frames: take.frames / 4, ..take.clone() }, io::sink(), &mut watch)?;
        watch.time(|| plugin.stop());
    }
    let sent =
        play(&mut *plugin, take, BufWriter::with_capacity(BUFFER, overwrite(&folder.join(SAMPLES))?), &mut watch)?;
    let latency = plugin.latency();
    if take.saves_state {
        fs::write(folder.join(STATE), watch.time(|| plugin.save())?)?;
    }
    watch.time(move || {
        plugin.stop();
        plugin.destroy();
    });
    Ok(Answer::Rendered { latency, sent, own_nanoseconds: watch.0.as_nanos() as u64 })
}

/// Starts the plugin, and has it process all of `take`. Gives the MIDI that it sent, with frames.
fn play(
    plugin: &mut dyn Instance,
    take: &Take,
    mut sink: impl Write,
    watch: &mut Stopwatch,
) -> Result<Vec<(usize, Midi)>, Stop> {
    watch.time(|| plugin.start(&take.setup))?;
    let mut channels = Channels::new(take);
    let mut source = BufReader::with_capacity(BUFFER, File::open(&take.input)?);
    let (mut start, mut events) = (0, &take.events[..]);
    let mut ends = take.blocks.iter().cycle().scan(0, |end, length| Some(*end + length).inspect(|next| *end = *next));
    let (mut block_end, mut sent) = (0, Vec::new());
    while start < take.frames {
        if start == block_end {
            block_end = ends.next().unwrap_or(take.frames).min(take.frames);
        }
        let within = events.iter().take_while(|event| event.frame < block_end && !plugin.takes_timed_changes());
        let mut changes = within.filter(|event| event.frame > start && matches!(event.action, Action::Set(..)));
        let end = changes.next().map_or(block_end, |event| event.frame);
        let (frames, due) = (end - start, events.partition_point(|event| event.frame < end));
        let (inputs, outputs) = channels.fill(&mut source, frames)?;
        let mut block = Block { start, frames, inputs, outputs, events: &events[..due] };
        watch.time(|| without_denormals(|| plugin.process(&mut block)))?;
        sink.write_all(channels.gather(frames))?;
        sent.extend(take_sent().into_iter().map(|(offset, message)| (start + offset as usize, message)));
        (start, events) = (end, &events[due..]);
    }
    sink.flush()?;
    Ok(sent)
}

/// Workstations have the processor take denormal numbers for zero while a plugin processes, and plugins count on it.
fn without_denormals<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64"))]
    let work = || unsafe { no_denormals::no_denormals(work) };
    work()
}

/// The memory of a block. A channel is known by where it starts.
struct Channels {
    memory: Vec<f32>,
    interleaved: Vec<f32>,
    fed: Vec<usize>,
    silent: Vec<usize>,
    inputs: Vec<usize>,
    outputs: Vec<usize>,
    pointers: Vec<*mut f32>,
}

impl Channels {
    fn new(Take { setup: Setup { layout, longest_block, .. }, is_in_place, .. }: &Take) -> Channels {
        let is_fed = layout.inputs.iter().flat_map(|bus| vec![bus.is_connected; bus.channels]).collect_vec();
        let (stride, count) = (longest_block.next_multiple_of(ALIGNMENT), layout.output_channels());
        let memory = vec![0.0_f32; (is_fed.len() + count) * stride + ALIGNMENT];
        let skipped = memory.as_ptr().align_offset(ALIGNMENT * size_of::<f32>());
        let start = |channel: usize| skipped + channel * stride;
        let shared = if *is_in_place { layout.paired_channels() } else { 0 };
        let outputs = (0..shared).chain(is_fed.len() + shared..is_fed.len() + count).map(start).collect_vec();
        let open = is_fed.iter().positions(|&is_fed| !is_fed).map(start);
        Channels {
            memory,
            interleaved: vec![0.0; is_fed.len().max(count) * stride],
            fed: is_fed.iter().positions(|&is_fed| is_fed).map(start).collect(),
            silent: open.chain(outputs[shared..].iter().copied()).collect(),
            inputs: (0..is_fed.len()).map(start).collect(),
            outputs,
            pointers: Vec::new(),
        }
    }

    /// Reads the next block, and gives its inputs and outputs.
    fn fill(&mut self, source: &mut impl Read, frames: usize) -> io::Result<(&mut [*mut f32], &mut [*mut f32])> {
        let rows = &mut self.interleaved[..frames * self.fed.len()];
        source.read_exact(bytemuck::cast_slice_mut(rows))?;
        self.silent.iter().for_each(|&start| self.memory[start..][..frames].fill(0.0));
        for (column, &start) in self.fed.iter().enumerate() {
            let samples = self.memory[start..][..frames].iter_mut();
            // With a width that the compiler knows, the usual case runs on vectors.
            match self.fed.len() {
                2 => samples.zip(rows.as_chunks::<2>().0).for_each(|(sample, row)| *sample = row[column & 1]),
                width => samples.zip(rows.chunks_exact(width)).for_each(|(sample, row)| *sample = row[column]),
            }
        }
        let base = self.memory.as_mut_ptr();
        self.pointers.clear();
        self.pointers.extend(self.inputs.iter().chain(&self.outputs).map(|&start| base.wrapping_add(start)));
        Ok(self.pointers.split_at_mut(self.inputs.len()))
    }

    /// The outputs, interleaved.
    fn gather(&mut self, frames: usize) -> &[u8] {
        let (width, channel) = (self.outputs.len(), |start: usize| &self.memory[start..][..frames]);
        let rows = &mut self.interleaved[..frames * width];
        if let [left, right] = self.outputs[..] {
            let pairs = channel(left).iter().zip(channel(right));
            rows.as_chunks_mut().0.iter_mut().zip(pairs).for_each(|(row, (&left, &right))| *row = [left, right]);
        } else {
            for (column, &start) in self.outputs.iter().enumerate() {
                rows.chunks_exact_mut(width).zip(channel(start)).for_each(|(row, &sample)| row[column] = sample);
            }
        }
        bytemuck::cast_slice(rows)
    }
}

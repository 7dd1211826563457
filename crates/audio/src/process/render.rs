//! Feeds a plugin block by block.
//!
//! Sound streams from and to files through small buffers, since each fresh page costs a forked process a fault.

use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use super::protocol::{Answer, SAMPLES, STATE, Take};
use super::worker::overwrite;
use crate::Entry;
use crate::host::{Action, Block, Library};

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
        watch.time(|| plugin.load(&state))?;
    }
    watch.time(|| plugin.start(&take.setup))?;

    let layout = &take.setup.layout;
    let is_fed: Vec<bool> = layout.inputs.iter().flat_map(|bus| vec![bus.is_connected; bus.channels]).collect();
    let (fed, outputs) = (layout.connected_inputs(), layout.output_channels());
    let stride = take.setup.longest_block.next_multiple_of(ALIGNMENT);
    let mut memory = vec![0.0_f32; (is_fed.len() + outputs) * stride + ALIGNMENT];
    let skipped = memory.as_ptr().align_offset(ALIGNMENT * size_of::<f32>());
    let mut channels: Vec<&mut [f32]> = memory[skipped..].chunks_exact_mut(stride).collect();
    channels.truncate(is_fed.len() + outputs);
    let mut interleaved = vec![0.0_f32; fed.max(outputs) * stride];
    let mut source = BufReader::with_capacity(BUFFER, File::open(&take.input)?);
    let mut sink = BufWriter::with_capacity(BUFFER, overwrite(&folder.join(SAMPLES))?);

    let (mut start, mut events, mut pointers) = (0, &take.events[..], Vec::new());
    let mut ends = take.blocks.iter().cycle().scan(0, |end, length| Some(*end + length).inspect(|next| *end = *next));
    let mut block_end = 0;
    while start < take.frames {
        if start == block_end {
            block_end = ends.next().unwrap_or(take.frames).min(take.frames);
        }
        let within = events.iter().take_while(|event| event.frame < block_end && !plugin.takes_timed_changes());
        let mut changes = within.filter(|event| event.frame > start && matches!(event.action, Action::Set(..)));
        let end = changes.next().map_or(block_end, |event| event.frame);
        let (frames, due) = (end - start, events.partition_point(|event| event.frame < end));

        source.read_exact(bytemuck::cast_slice_mut(&mut interleaved[..frames * fed]))?;
        let mut column = 0;
        for (at, channel) in channels.iter_mut().enumerate() {
            if is_fed.get(at) == Some(&true) {
                let rows = interleaved.chunks_exact(fed);
                channel[..frames].iter_mut().zip(rows).for_each(|(sample, row)| *sample = row[column]);
                column += 1;
            } else {
                channel[..frames].fill(0.0);
            }
        }
        pointers.clear();
        pointers.extend(channels.iter_mut().map(|channel| channel.as_mut_ptr()));
        let (ins, outs) = pointers.split_at_mut(is_fed.len());
        watch.time(|| {
            plugin.process(&mut Block { start, frames, inputs: ins, outputs: outs, events: &events[..due] })
        })?;
        for (column, channel) in channels[is_fed.len()..].iter().enumerate() {
            let rows = interleaved.chunks_exact_mut(outputs);
            channel[..frames].iter().zip(rows).for_each(|(sample, row)| row[column] = *sample);
        }
        sink.write_all(bytemuck::cast_slice(&interleaved[..frames * outputs]))?;
        (start, events) = (end, &events[due..]);
    }
    sink.flush()?;

    let latency = plugin.latency();
    if take.saves_state {
        fs::write(folder.join(STATE), watch.time(|| plugin.save())?)?;
    }
    watch.time(move || plugin.finish());
    Ok(Answer::Rendered { latency, own_nanoseconds: watch.0.as_nanos() as u64 })
}

//! Go's cover profiles, one for each test. A block counts as a branch, and as each of its lines.

use fewest_model::Diagnostic;
use itertools::Itertools;

use super::{Hit, Recording};
use crate::input::Input;

/// No function is longer, so a longer block is damage. All blocks together get this, and a line for each byte.
const LONGEST_BLOCK: u32 = 1_000_000;

const HOW: &str = "build with `go test -c -cover`, run the binary for each test with \
                   `-test.run '^NAME$' -test.coverprofile cover/NAME.out`, and give the folder";

pub(crate) fn read(input: &Input, recording: &mut Recording) -> Result<(), Diagnostic> {
    let source = input.source()?;
    let test = recording.test_of_file(&input.path, HOW);
    let mut room = LONGEST_BLOCK as usize + source.text().len();
    for line in source.text().lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("mode: ")) {
        let block = line.rsplit_once(':').and_then(|(path, numbers)| {
            let (place, count) = numbers.rsplit_once(' ')?;
            let (first, column, last, ..): (u32, u32, u32, u32, u32) = place
                .split(['.', ',', ' '])
                .map(str::parse)
                .process_results(|numbers| numbers.collect_tuple())
                .ok()??;
            (last.checked_sub(first)? < LONGEST_BLOCK).then_some((
                path,
                first,
                column,
                last,
                count.parse::<u64>().ok()?,
            ))
        });
        let expected =
            || source.error(source.span_of(line), "expected `FILE:LINE.COLUMN,LINE.COLUMN STATEMENTS COUNT`");
        let (path, first, column, last, count) = block.ok_or_else(expected)?;
        if count > 0 {
            let excess =
                || source.error(source.span_of(line), "the blocks have more lines than such a profile can cover");
            room = room.checked_sub((last - first) as usize).ok_or_else(excess)?;
            let file = recording.file(path);
            recording.hit(test, file, Hit::Branch(first, column.into()));
            (first..=last).for_each(|line| recording.hit(test, file, Hit::Line(line)));
        }
    }
    Ok(())
}

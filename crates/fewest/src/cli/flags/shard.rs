//! The value of `--shard`: two numbers, or the job's index as a scheduler tells it.

use fewest::run::Shard;

/// More shards than any CI has machines.
const MOST_SHARDS: usize = 100_000;

/// Gives a variable of the environment.
type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

pub fn parse(text: &str) -> Result<Shard, String> {
    parse_in(text, &|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
}

fn parse_in(text: &str, variables: Variables) -> Result<Shard, String> {
    let form = || format!("write I/N, such as 1/4, with I from 1 to N and N at most {MOST_SHARDS}; or auto, or auto/N");
    let number = |text: &str| text.trim().parse::<usize>().map_err(|_| form());
    let (index, count) = text.split_once('/').map_or((text, None), |(index, count)| (index, Some(count)));
    let count = count.map(number).transpose()?;
    let (index, count) = match index.trim().eq_ignore_ascii_case("auto") {
        true => scheduled(count, variables)?,
        false => (number(index)?, count.ok_or_else(form)?),
    };
    match (1..=count).contains(&index) && count <= MOST_SHARDS {
        true => Ok(Shard { index, count }),
        false => Err(format!("there is no shard {index} of {count}; {}", form())),
    }
}

/// The index from 1 and the count. A `stated` count goes before the scheduler's.
fn scheduled(stated: Option<usize>, variables: Variables) -> Result<(usize, usize), String> {
    let read = |name: &str| {
        let parse = |text: String| text.trim().parse::<u32>().map_err(|_| format!("{name} is no whole number"));
        variables(name).map(|text| parse(text).map(|number| number as usize)).transpose()
    };
    let mut found = Vec::new();
    if let Some(index) = read("CI_NODE_INDEX")? {
        found.push(("CI_NODE_INDEX", index, read("CI_NODE_TOTAL")?));
    }
    if let Some(id) = read("SLURM_ARRAY_TASK_ID")? {
        let (least, most) = (read("SLURM_ARRAY_TASK_MIN")?, read("SLURM_ARRAY_TASK_MAX")?);
        let (step, count) = (read("SLURM_ARRAY_TASK_STEP")?.unwrap_or(1).max(1), read("SLURM_ARRAY_TASK_COUNT")?);
        let place = |id: Option<usize>| Some(id?.checked_sub(least?)? / step + 1);
        let count = count.or(place(most));
        // The tasks of a list such as 1,5,6, or of a part that is submitted again, do not know their places.
        let index = place(Some(id)).filter(|_| place(most) == count && stated.is_none_or(|own| Some(own) == count));
        let cure = "the Slurm array is not one whole range of the shards; write --shard $SLURM_ARRAY_TASK_ID/N";
        found.push(("SLURM_ARRAY_TASK_ID", index.ok_or(cure)?, count));
    } else if let (Some(rank), Some(count @ 2..)) = (read("SLURM_PROCID")?, read("SLURM_STEP_NUM_TASKS")?) {
        found.push(("SLURM_PROCID", rank + 1, Some(count)));
    }
    if let Some(index) = read("JOB_COMPLETION_INDEX")? {
        found.push(("JOB_COMPLETION_INDEX", index + 1, None));
    }
    match found[..] {
        [] => Err("this job has no index: it is no parallel job of GitLab (CI_NODE_INDEX), no task of Slurm \
                   (SLURM_ARRAY_TASK_ID) and no indexed job of Kubernetes (JOB_COMPLETION_INDEX); write I/N"
            .to_owned()),
        [(name, index, count)] => {
            let count =
                stated.or(count).ok_or_else(|| format!("{name} does not tell how many jobs there are; write auto/N"));
            Ok((index, count?))
        }
        [(one, ..), (other, ..), ..] => Err(format!("both {one} and {other} are set; write I/N")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shard(text: &str, variables: &str) -> String {
        let variables = variables.replace("S_", "SLURM_ARRAY_TASK_");
        let find = |name: &str| variables.split(' ').find_map(|own| own.strip_prefix(name)?.strip_prefix('='));
        parse_in(text, &|name| find(name).map(String::from)).map_or_else(|why| why, |shard| shard.to_string())
    }

    #[test]
    fn each_scheduler_counts_in_its_own_way() {
        assert_eq!(shard("2/3", "CI_NODE_INDEX=1 CI_NODE_TOTAL=9"), "2/3");
        assert_eq!(shard("auto", "CI_NODE_INDEX=1 CI_NODE_TOTAL=9"), "1/9");
        assert_eq!(shard("auto/4", "JOB_COMPLETION_INDEX=0"), "1/4");
        assert_eq!(shard("auto", "S_ID=0 S_MIN=0 S_MAX=7 S_COUNT=8 SLURM_PROCID=0"), "1/8");
        assert_eq!(shard("auto", "S_ID=8 S_MIN=1 S_MAX=8 S_COUNT=8 S_STEP=1"), "8/8");
        assert_eq!(shard("auto", "S_ID=14 S_MIN=10 S_MAX=16 S_COUNT=4 S_STEP=2"), "3/4");
        assert_eq!(shard("auto", "SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=3"), "3/3");
    }

    #[test]
    fn an_index_in_doubt_is_refused() {
        for (text, variables, part) in [
            ("auto", "CI_NODE_TOTAL=1", "has no index"),
            ("auto", "JOB_COMPLETION_INDEX=0", "write auto/N"),
            ("auto/4", "JOB_COMPLETION_INDEX=4", "no shard 5 of 4"),
            ("auto/4", "JOB_COMPLETION_INDEX=1 CI_NODE_INDEX=1", "both"),
            ("auto", "CI_NODE_INDEX=one", "no whole number"),
            ("auto", "S_ID=5 S_MIN=1 S_MAX=6 S_COUNT=3", "not one whole range"),
            ("auto/8", "S_ID=5 S_MIN=5 S_MAX=5 S_COUNT=1", "not one whole range"),
            ("0/3", "", "no shard 0 of 3"),
            ("3", "", "write I/N"),
        ] {
            assert!(shard(text, variables).contains(part), "{text} with {variables}: {}", shard(text, variables));
        }
    }
}

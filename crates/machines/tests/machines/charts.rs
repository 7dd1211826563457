//! What SCXML charts do beyond the conformance suite, what `check` finds in them, and what is refused.

use fewest_logic::symbolic::{Answer, Prover, Scalar, Sort, Term, Terms};
use fewest_machines::interpreter::{Decider, Guesses, Input, Interpreter, Question};
use fewest_machines::read::Model;
use fewest_machines::suite::Test;
use fewest_machines::survey::{Options, Survey};
use fewest_machines::value::Value;
use itertools::Itertools;
use serde_json::json;

use crate::support::{chart, findings, parsed, played, untaken};

fn states(body: &str, events: &str) -> String {
    played(&chart(body), events)
        .iter()
        .map(|expect| expect["states"].as_array().unwrap().iter().flat_map(|own| own.as_str()).join("+"))
        .join(" ")
}

#[test]
fn a_parallel_state_is_done_when_all_its_regions_are() {
    let body = "<parallel id='p'>
          <state id='l'><state id='a'><transition event='x' target='af'/></state><final id='af'/></state>
          <state id='r'><state id='b'><transition event='y' target='bf'/></state><final id='bf'/></state>
          <transition event='done.state.p' target='end'/>
        </parallel><final id='end'/>";
    assert_eq!(states(body, "x y x"), "a+b af+b end end");
}

#[test]
fn a_transition_between_regions_leaves_their_parallel_state() {
    let body = "<parallel id='p'><onexit><send event='left' target='#_parent'/></onexit>
        <state id='l'><transition event='x' target='r'/></state><state id='r'/></parallel>";
    assert_eq!(played(&chart(body), "x")[1]["outputs"], json!([{"event": "left", "args": {}}]));
}

#[test]
fn an_error_ends_its_block_and_becomes_an_event() {
    let body = "<datamodel><data id='n' expr='0'/><data id='o'/></datamodel>
        <state id='a'><onentry><assign location='n' expr='o.x'/><assign location='n' expr='1'/></onentry>
          <transition event='error' cond='n === 0' target='b'/></state><state id='b'/>";
    assert_eq!(states(body, ""), "b");
}

#[test]
fn a_condition_that_throws_is_false_and_its_block_goes_on() {
    let body = "<datamodel><data id='n' expr='0'/><data id='o'/></datamodel><state id='a'><onentry>
          <if cond='o.x'><assign location='n' expr='1'/><else/><assign location='n' expr='2'/></if>
          <assign location='n' expr='n * 10'/></onentry>
        <transition event='error.execution' cond='n === 20' target='b'/></state><state id='b'/>";
    assert_eq!(states(body, ""), "b");
}

#[test]
fn a_parameter_that_throws_leaves_the_others_in_the_result() {
    let body = "<datamodel><data id='o'/></datamodel><state id='p'>
          <final id='f'><donedata><param name='bad' expr='o.x'/><param name='good' expr='7'/></donedata></final>
          <transition event='done.state.p' target='b'><send event='out'><content expr='_event.data'/></send></transition>
        </state><state id='b'/>";
    assert_eq!(played(&chart(body), "")[0]["outputs"], json!([{"event": "out", "args": {"good": 7}}]));
}

#[test]
fn a_timer_without_an_id_cannot_be_cancelled() {
    let body = "<datamodel><data id='last' expr='null'/></datamodel>
        <state id='a'><onentry><send event='ring' delay='1s'/><cancel sendidexpr='last'/></onentry>
          <transition event='ring' target='b'/></state><state id='b'/>";
    let machine = chart(body);
    let start = Test::of(&Interpreter::new(&machine), [Input::new("", Value::Undefined)]);
    assert_eq!(start.moves[0].1.configuration.time_left(), Some(1000));
}

#[test]
fn the_id_of_a_send_is_unknown() {
    let body = "<datamodel><data id='id'/><data id='old' expr='0'/></datamodel><state id='a'>
          <transition event='go'><assign location='old' expr='id'/><send event='out' idlocation='id'/></transition>
          <transition event='check' cond='old &amp;&amp; old !== id' target='b'/></state><state id='b'/>";
    assert_eq!(untaken(&chart(body)), ["undecided a:check->b"]);
}

#[test]
fn the_computed_type_of_a_send_says_where_it_goes() {
    let with_type = |kind: &str| {
        format!(
            "<state id='a'><onentry><send event='go' typeexpr=\"'{kind}'\"/></onentry>
            <transition event='go' target='b'/></state><state id='b'/>"
        )
    };
    assert_eq!(states(&with_type("http://www.w3.org/TR/scxml/#SCXMLEventProcessor"), ""), "b");
    assert_eq!(states(&with_type("basichttp"), ""), "a");
}

#[test]
fn what_finalize_may_write_is_unknown_for_as_long_as_the_service_runs() {
    let with = |invoke: &str| {
        untaken(&chart(&format!(
            "<datamodel><data id='n' expr='0'/><data id='o' expr='{{k: 0}}'/></datamodel>
            <script>function set() {{ n = 1 }}</script>
            <state id='run'>{invoke}<state id='a'><transition event='clear' target='b'>
                <assign location='n' expr='0'/><assign location='o' expr='{{k: 0}}'/></transition></state>
              <state id='b'><transition event='news' cond='n === 1 || o.k === 1' target='c'/></state></state><state id='c'/>"
        )))
    };
    for finalize in ["<assign location='n' expr='1'/>", "<script>set()</script>", "<script>o.k = 1</script>", ""] {
        let left = with(&format!("<invoke src='other' namelist='n'><finalize>{finalize}</finalize></invoke>"));
        assert!(left.iter().all(|own| !own.starts_with("never")), "{finalize}: {left:?}");
    }
    assert!(with("<invoke src='other' namelist='n'/>").contains(&"never b:news->c".to_owned()));
}

#[test]
fn raised_events_come_before_sent_ones() {
    let body = "<state id='a'><onentry><send event='two'/><raise event='one'/></onentry><transition event='one' target='b'/></state>
        <state id='b'><transition event='two' target='c'/></state><state id='c'/>";
    assert_eq!(states(body, ""), "c");
}

#[test]
fn foreach_and_branches_run_in_order() {
    let body = "<datamodel><data id='all'>[5, 6, 7]</data><data id='s' expr=\"''\"/></datamodel><state id='a'><onentry>
        <foreach array='all' item='x' index='i'><if cond='i == 0'><assign location='s' expr='s + x'/>
          <elseif cond='x == 6'/><assign location='s' expr='s + i'/><else/><assign location='s' expr='s + 0'/></if></foreach>
        <send event='out' namelist='s'/></onentry></state>";
    assert_eq!(played(&chart(body), "")[0]["outputs"][0]["args"], json!({"s": "510"}));
}

#[test]
fn timers_expire_in_order_and_tests_wait_where_that_matters() {
    let machine = chart(
        "<state id='a'><onentry><send event='long' delay='10s'/></onentry><transition event='go' target='b'/></state>
         <state id='b'><onentry><send event='short' delay='1s'/><send event='never' delay='2s'/></onentry>
           <transition event='short' target='end'/><transition event='long' target='end'/><transition event='never' target='end'/>
         </state><final id='end'/>",
    );
    let tests = Survey::new(&machine, Options::default()).generate().tests;
    let waits = tests
        .iter()
        .map(|test| test.moves[1..].iter().map(|(own, _)| format!("{} {}", own.after, own.message.event)).join(", "));
    assert_eq!(waits.sorted().collect_vec(), ["0 go, 1000 short", "9999 go, 1 long"]);
    let found = findings(&machine).join("\n");
    assert!(found.starts_with("undecided: no test has taken transition b:never->end"), "{found}");
    assert!(found.ends_with("no test sends an event from outside while a timer for it is running"), "{found}");
}

#[test]
fn events_that_the_chart_raises_are_sent_only_where_nothing_else_will_do() {
    let machine = chart(
        "<state id='a'><transition event='go' target='b'><raise event='next'/><raise event='reset'/></transition></state>
         <state id='b'><transition event='next' target='c'/></state>
         <state id='c'><transition event='on' target='d'/></state><state id='d'><transition event='reset' target='a'/></state>",
    );
    let tests = Survey::new(&machine, Options::default()).generate().tests;
    assert_eq!(tests[0].moves[1..].iter().map(|own| &own.0.message.event).join(" "), "go on reset");
}

#[test]
fn check_finds_each_kind_of_fault_beside_an_unbounded_counter() {
    let machine = chart(
        "<datamodel><data id='n' expr='0'/><data id='off' expr='false'/></datamodel>
         <state id='a'><transition event='up'><assign location='n' expr='n + 1'/></transition>
           <transition event='go' cond='n > 1' target='trap'/><transition event='go' cond='n > 2' target='a'/>
           <transition event='no' cond='off' target='a'/></state>
         <state id='trap'/>",
    );
    let found = findings(&machine);
    for expected in [
        "unreachable: transition a:no->a can never be taken",
        "dead-end: nothing can happen in trap, which is not final",
        "overlap: the guards of a:go->trap and a:go->a hold together",
        "bound: no test has taken transition a:go->a: exploring stopped at the bound of",
    ] {
        assert!(found.iter().any(|own| own.starts_with(expected)), "no {expected} in {found:#?}");
    }
}

#[test]
fn a_loop_of_eventless_transitions_ends_at_its_bound() {
    let found = findings(&chart("<state id='a'><transition target='a'/></state>"));
    assert_eq!(found[0], "bound: a step reaches the bound of 10000 transitions, as in a loop of eventless transitions");
}

/// Gives these answers, and notes the conditions that they stand for.
struct Path(Terms, Vec<bool>, Vec<Term>);

impl Decider for Path {
    fn terms(&mut self) -> &mut Terms {
        &mut self.0
    }

    fn decide(&mut self, question: Question) -> bool {
        let (Question::Branch(term), answer) = (question, self.1.remove(0)) else { panic!("{question:?}") };
        self.2.push(if answer { term } else { self.0.not(term) });
        answer
    }
}

#[test]
fn a_symbolic_payload_gives_the_condition_of_its_path() {
    let machine = chart(
        "<state id='a'><transition event='e' cond='_event.data.x > 100 &amp;&amp; _event.data.x * 3 == 912' target='b'/></state><state id='b'/>",
    );
    let (interpreter, sort) = (Interpreter::new(&machine), Sort::Int { min: -1000, max: 1000 });
    let start = interpreter.start(Value::Undefined, &mut Guesses::default()).configuration;
    let mut path = Path(Terms::default(), vec![true], Vec::new());
    let payload = Value::record([("x".into(), Value::Symbolic(path.0.variable(0, sort)))]);
    assert_eq!(interpreter.step(&start, &Input::new("e", payload), &mut path).transitions.len(), 1);
    let Answer::Possible(solution) = Prover::default().solve(&path.0, &path.2) else { panic!() };
    assert_eq!(solution.get(0, sort), Scalar::Int(304));
}

#[test]
fn errors_name_the_line() {
    let deep = format!("{}{}", "<state>".repeat(50_000), "</state>".repeat(50_000));
    for (body, message) in [
        ("<state id='idle'><transition target='idel'/></state>", "did you mean `idle`?"),
        ("<state id='a'/><state id='a'/>", "two states have the id `a`"),
        ("<state id='a' initial='b'><state id='c'/></state><state id='b'/>", "must lead to a state within `a`"),
        ("<state id='a'><transition target='a b'/></state><state id='b'/>", "are not in parallel regions"),
        ("<state><onentry><asign/></onentry></state>", "did you mean `assign`?"),
        ("<state><onentry><send event='e' delay='soon'/></onentry></state>", "`soon` is no time"),
        ("<state></stat>", "not well-formed XML"),
        (&deep, "nested deeper than the limit of 200"),
    ] {
        let error = parsed("c.scxml", &format!("<scxml>\n{body}</scxml>")).unwrap_err();
        assert!(error.contains(message) && error.contains("c.scxml:2"), "{error}");
    }
    let graph =
        "{\"models\": [{\"vertices\": [{\"id\": \"n1\"}],\n\"edges\": [{\"id\": \"e\", \"targetVertexId\": \"n2\"}]}]}";
    let error = parsed("g.json", graph).unwrap_err();
    assert!(error.contains("names the vertex `n2`") && error.contains("g.json:2"), "{error}");
}

#[test]
fn nothing_outside_the_models_folder_is_read() {
    let outer = tempfile::tempdir().unwrap();
    let (folder, secret) = (outer.path().join("model"), outer.path().join("secret.js"));
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(&secret, "var x = 'hidden'").unwrap();
    std::fs::write(folder.join("own.js"), "var x = 'own'").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(&secret, folder.join("link.js")).unwrap();
    let read = |text: String| {
        std::fs::write(folder.join("c.scxml"), text).unwrap();
        Model::read(&folder.join("c.scxml"), None).map_err(|error| error.to_string())
    };
    let with_script = |name: &str| read(format!("<scxml><script src='{name}'/><state id='a'/></scxml>"));
    assert_eq!(with_script("own.js").unwrap().machines[0].variables.len(), 1);
    for name in ["../secret.js", "link.js", secret.to_str().unwrap(), &format!("file://{}", secret.display())] {
        assert!(with_script(name).unwrap_err().contains("is no file within the model's folder"), "{name}");
    }
    let entity = format!(
        "<!DOCTYPE scxml [<!ENTITY e SYSTEM '{}'>]><scxml><script>&e;</script><state/></scxml>",
        secret.display()
    );
    assert!(read(entity).unwrap_err().contains("not well-formed XML"));
}

//! The order of selection, exits and entries; inheritance; and the run-time's services.

use super::{art, drive, outcome, summaries};

const PROTOCOL: &str = "protocol P { in a(), b(), c(), n(`int`); out say(`const char *`), value(`int`); };";

fn capsule(members: &str, machine: &str) -> String {
    format!(
        "{PROTOCOL} capsule C {{ behavior port p : P; behavior port timer : Timing;
            [[rt::decl]] `void say(const char *text) {{ p.say(text).send(); }} {members}`
            statemachine {{ {machine} }}; }};"
    )
}

fn said(text: &str, events: &[&str]) -> Vec<String> {
    let machine = art(text);
    let words = |step| outcome(&machine, step).replace("p.say(", "").replace("p.value(", "").replace(')', "");
    drive(&machine, &[], events).iter().map(words).collect()
}

const NESTED: &str = r#"
    state Out;
    state A {
        entry `say("+A");`; exit `say("-A");`;
        entrypoint in1, self; exitpoint out1, back;
        state B { entry `say("+B");`; exit `say("-B");`; };
        state D { entry `say("+D");`; exit `say("-D");`; };
        in1 -> B `say("in");`;
        B -> D on p.a;
        D -> out1 on p.a `say("leave");`;
        internal: on p.n[`*rtdata == 1`] `say("internal");`;
        local: self -> back on p.n[`*rtdata == 2`] `say("local");`;
    };
    initial -> A.in1 `say("start");`;
    A.out1 -> Out `say("left");`;
    external: A -> A on p.n `say("external");`;
    Out -> A on p.b;
"#;

#[test]
fn each_link_of_a_chain_exits_acts_and_enters_in_turn() {
    let steps = said(&capsule("", NESTED), &["p.a", "p.a", "p.b"]);
    assert_eq!(steps, ["start +A in +B", "-B +D", "-D leave -A left", "+A +D"]);
}

#[test]
fn the_three_kinds_of_self_transition_leave_different_states() {
    let steps = said(&capsule("", NESTED), &["p.a", "p.n 1", "p.n 2", "p.n 3"]);
    assert_eq!(steps[2..], ["internal", "-D local +D", "-D -A external +A +D"]);
}

#[test]
fn a_junction_is_tested_before_the_action_and_a_choice_after() {
    let machine = |kind| {
        let states = format!(
            "state S, T; {kind} x; initial -> S; go: S -> x on p.a `n++;`;
             other: x -> T; one: x -> T when `n == 1`; zero: x -> T when `return n == 0;`;"
        );
        summaries(&art(&capsule("int n = 0;", &states)), &[], &["p.a"]).remove(1)
    };
    assert_eq!([machine("junction"), machine("choice")], ["go, zero => T", "go, one => T"]);
}

#[test]
fn a_wildcard_takes_what_inner_states_leave_and_knows_its_signal() {
    let states =
        "state S { state T; initial -> T; T -> T on p.a; on p.* `say(msg->getSignalName());`; }; initial -> S;";
    assert_eq!(said(&capsule("", states), &["p.a", "p.b", "p.n 4"]), ["", "", "b", "n"]);
}

#[test]
fn an_unexpected_message_goes_to_the_capsules_own_handler() {
    let handling = |body| {
        capsule(&format!("void unexpectedMessage() override {{ {body} }}"), "state S { on p.a; }; initial -> S;")
    };
    assert_eq!(said(&handling("say(msg->getSignalName());"), &["p.a", "p.b"]), ["", "", "b"]);
    assert_eq!(art(&handling("std::cerr << getName(); SUPER::unexpectedMessage();")).transitions.len(), 2);
}

#[test]
fn a_reply_goes_to_the_port_of_the_message() {
    let text = "protocol P { in up(); out ack(); }; capsule C { behavior port left : P, right : P; statemachine {
        state S { on left.up, right.up `RTProtocol *port = msg->sap(); if (port != (RTProtocol *)0) ((P::Base *)port)->ack().send();`; };
        initial -> S; }; };";
    assert_eq!(said(text, &["right.up", "left.up"]), ["", "right.ack", "left.ack"]);
}

#[test]
fn a_derived_capsule_redefines_and_excludes() {
    let text = r#"
        protocol P { in a(), b(); out say(`std::string`); };
        protocol Q : P { in c(); };
        abstract capsule Base {
            behavior port p : P;
            [[rt::decl]] `int n = 1; virtual std::string who() { return "base"; } std::string plain() { return "plain"; }`
            statemachine {
                state S { entry `p.say(who() + plain() + std::to_string(n)).send();`; exit `p.say("out").send();`; }, Gone;
                initial -> S;
                again: S -> S on p.a;
                away: S -> Gone on p.b;
            };
        };
        capsule Derived : Base {
            behavior port redefine p : Q;
            [[rt::decl]] `int n = 2; std::string who() override { return "of " + SUPER::who(); } std::string plain() { return "x"; }`
            statemachine {
                state redefine S { entry `CALLSUPER; p.say(std::to_string(n)).send();`; };
                state exclude Gone;
                redefine again: S -> S on p.c;
            };
        };"#;
    assert_eq!(said(text, &["p.a", "p.b", "p.c"]), ["of baseplain1 2", "", "", "out of baseplain1 2"]);
}

#[test]
fn a_timer_carries_its_data_and_can_be_cancelled() {
    let states = "state S {
        on p.n `id = timer.informIn(std::chrono::seconds(*rtdata), rtdata, &RTType_int);`;
        on p.a `p.value(id.isValid() + timer.cancelTimer(id) + id.isValid()).send();`;
        on timer.timeout `p.value(*(const int *)rtdata).send();`;
    }; initial -> S `timer.informEvery(RTTimespec(5, 500000000), &seven, &RTType_int);`;";
    let machine = art(&capsule("RTTimerId id; int seven = 7;", states));
    let steps = drive(&machine, &[], &["p.n 2", "timer.timeout", "p.n 1", "p.a", "timer.timeout"]);
    let left: Vec<Vec<_>> =
        steps.iter().map(|step| step.configuration.timers.iter().map(|own| own.left.unwrap()).collect()).collect();
    assert_eq!(left, [&[5500][..], &[2000, 5500], &[3500], &[1000, 3500], &[3500], &[5500]]);
    assert_eq!([2, 4, 5].map(|at| outcome(&machine, &steps[at])), ["p.value(2)", "p.value(2)", "p.value(7)"]);
}

#[test]
fn deferred_messages_come_back_in_order() {
    let states =
        "state Busy { on p.n `msg->defer();`; on p.c `p.n().purge();`; }, Free { on p.n `p.value(*rtdata).send();`; };
        initial -> Busy; Busy -> Free on p.a `p.n().recall();`; Free -> Free on p.b `p.recallAll();`;";
    let steps = said(&capsule("", states), &["p.n 9", "p.c", "p.n 1", "p.n 2", "p.n 3", "p.a", "p.b"]);
    assert_eq!(steps[6..], ["1", "2 3"]);
}

#[test]
fn a_replicated_port_tells_its_instances_apart_once_code_asks() {
    let model = |action| {
        art(&format!(
            "protocol P {{ in ask(); out answer(); }};
             capsule C {{ [[rt::decl]] `static const int N = 3;` behavior port p : P[`N`];
                 statemachine {{ state S {{ on p.ask `{action}`; }}; initial -> S; }}; }};"
        ))
    };
    assert_eq!(model("std::cout << msg->sapIndex0(); p.answer().send();").inputs[0].parameters, []);
    for action in ["p.answer().sendAt(msg->sapIndex0());", "p.answer().reply();"] {
        assert_eq!(summaries(&model(action), &[], &["p.ask 2"])[1], "S on p.ask => S: p.answer(2)");
    }
}

#[test]
fn ports_that_are_connected_to_each_other_stay_inside() {
    let machine = art("protocol P { out e(`int`); }; capsule C { behavior port a : P, b~ : P; connect a with b;
        statemachine { state S, T; initial -> S `a.e(4).send();`; got: S -> T on b.e[`*rtdata == 4`]; }; };");
    assert_eq!((summaries(&machine, &[], &[]), machine.inputs.len()), (vec!["initial->S, got => T".into()], 0));
}

#[test]
fn the_test_gives_what_the_creator_and_other_capsules_would() {
    let machine = art(&format!(
        "{PROTOCOL} [[rt::decl]] `int shared = 1, own = 2;`
        capsule Other {{ statemachine {{ state S; initial -> S `shared = 5;`; }}; }};
        capsule C {{ behavior port p : P;
            [[rt::decl]] `public: C(RTController *, RTActorRef *, int); const int size;`
            [[rt::impl]] `C_Actor::C_Actor(RTController *a, RTActorRef *b, int size) : RTActor(a, b), size(size * 10) {{ }}`
            statemachine {{ state S; initial -> S `p.value(*(const int *)rtdata + size + shared * 100 + own * 1000).send();`; }}; }};"
    ));
    assert_eq!(machine.start_parameters.iter().map(|own| &*own.name).collect::<Vec<_>>(), ["data", "size", "shared"]);
    assert_eq!(summaries(&machine, &[7, 8, 9], &[]), ["initial->S => S: p.value(2987)"]);
}

#[test]
fn the_test_chooses_the_capsules_part_once_code_asks() {
    let container = "capsule Top { part left : C; optional part right : C[0..4]; };";
    let model =
        |action: &str| art(&format!("{container} {}", capsule("", &format!("state S; initial -> S `{action}`;"))));
    assert_eq!(model("std::cout << getName() << getIndex();").start_parameters, []);
    let machine = model("say(getName()); p.value(getIndex()).send();");
    assert_eq!(summaries(&machine, &[1, 3], &[]), ["initial->S => S: p.say(right) p.value(3)"]);
}

#[test]
fn a_class_is_driven_by_its_trigger_operations() {
    let machine =
        art("class Counter { [[rt::decl]] `int total = 0;` trigger add(`int` amount), reset(), reset(`int` to);
        statemachine { state Low, High; initial -> Low;
            rose: Low -> High on add(`int`) when `(total += amount) > 9`;
            fell: High -> Low on reset(), reset(`int`) [`to < 10`]; }; };");
    let steps = summaries(&machine, &[], &["add 5", "add 5", "reset(`int`)", "reset()"]);
    assert_eq!(steps[1..], ["=> Low", "rose => High", "=> High", "fell => Low"]);
    assert_eq!(machine.inputs.iter().map(|own| &*own.name).collect::<Vec<_>>(), ["add", "reset()", "reset(int)"]);
}

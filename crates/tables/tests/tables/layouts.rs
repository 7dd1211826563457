//! Which cells of a sheet are conditions, actions and rules.

use fewest_tables::{HitPolicy, Model};

use super::{sheet, warns};

/// The hit policy, the inputs, the outputs and the number of rules.
fn shape(model: &Model) -> String {
    let table = &model.tables()[0];
    let [inputs, outputs] = [&table.written.inputs, &table.written.outputs].map(|own| own.join(","));
    format!("{:?} {inputs} => {outputs} {}", table.policy, table.rule_count())
}

#[test]
fn clear_layouts_are_read_without_a_warning() {
    let cases = [
        ("Conditions,1,2\nrule applies,Y,N\nR1,Y,Y\nActions\noverrule,,X", "Unique rule applies,R1 => overrule 2"),
        ("Conditions\nRules,a,b\n,Rule 1,Rule 2\nold,Y,N\nActions\npay,X,", "Unique old => pay 2"),
        ("Conditions,1,2,Comment\nold,Y,N,adults\nActions\npay,X,,", "Unique old => pay 2"),
        (",Notes,1,2\nConditions\nold,adults,Y,N\nActions\npay,,X,", "Unique old => pay 2"),
        ("Conditions,1,2\nold,Y,N\nActions\nnever\npay,X,", "Unique old => never,pay 2"),
        ("Conditions,1,2\ntax rules,old,new\nActions\nrule,a,b", "Unique tax rules => rule 2"),
        ("a,,b,out: r\n< 1,,yes,1", "Unique a,b => r 1"),
        ("Conditions,1,2\nold,Y,N\nActions\nOutput,1,2\nfee,3,4", "Unique old => Output,fee 2"),
        ("Conditions,1,2\nold,Y,N\nAction,accept,refuse\nfee,3,4", "Unique old => Action,fee 2"),
        ("Conditions,1,2\nold,Y,N\nOutput,1,2", "Unique old => Output 2"),
        ("Conditions,1,2\nold,Y,N\ninput,a,b\nAction,X,\nfee,3,4", "Unique old,input => Action,fee 2"),
        ("Conditions,1,2\nold,Y,N\noutput,pdf,html\nActions\nin,a,b", "Unique old,output => in 2"),
        ("Conditions,young,aged\nold,N,Y\nActions,young,aged\nfee,3,4", "Unique old => fee 2"),
        ("Conditions\nold,N,Y\nActions,1,2\nfee,3,4", "Unique old => fee 2"),
        ("Conditions,R1,R2\nold,N,Y\nActions,-,-\nfee,3,4", "Unique old => fee 2"),
        ("Conditions,Condition entries\nold,N,Y\nActions,Action entries\nfee,3,4", "Unique old => fee 2"),
        ("Conditions,,,Actions\na,,b,r\n< 1,,yes,1", "Unique a,b => r 1"),
        ("a,,b,r,,Notes\n< 1,,yes,1,,why", "Unique a => b,r 1"),
        ("#,a,out: r\n,-,1\n2,>= 5,2", "Unique a => r 2"),
        ("#,a,out: r\n,[0..9],\"1, 2\"\n1,>= 5,2", "Unique a => r 1"),
        ("Hit policy: first,a,out: r\n1,< 5,1\n2,-,2", "First a => r 2"),
        ("A,B,out: C\n0,0,0\n1,0,1\n1,1,0", "Unique A,B => C 3"),
    ];
    for (text, expected) in cases {
        let model = sheet(text);
        assert_eq!((shape(&model).as_str(), model.warnings.len()), (expected, 0), "{text}");
    }
}

#[test]
fn a_guessed_layout_is_told() {
    let cases = [
        ("F,a,out: r\n1,< 5,1\n3,< 9,2\n4,-,3", "First a => r 3", "taken for the hit policy"),
        ("F,a,out: r\n32,x,1\n212,y,2", "Unique F,a => r 2", "taken for an input"),
        ("#,a,out: r\n,< 0,7\n1,>= 5,2", "Unique a => r 2", "taken for a rule"),
        ("a,,b,,r\n< 1,,yes,,1", "Unique a,b => r 1", "start at `r`"),
        ("Conditions,1,2\nold,Y,N\nActions\npay,X,\nSee ticket 42", "Unique old => pay 2", "for a note"),
        ("old,Y,N\npay,X,\nX = action is taken", "Unique old => pay 2", "for a note"),
        ("a,out: r\ngold,1\nLast updated in May", "Unique a => r 1", "for a note"),
    ];
    for (text, expected, warning) in cases {
        let model = sheet(text);
        assert_eq!((shape(&model).as_str(), warns(&model, warning)), (expected, true), "{text}");
    }
}

#[test]
fn the_hit_policy_is_found_however_it_is_spelt() {
    let rows = [
        "Hit\u{a0}policy:\u{a0}first",
        "Hit-Policy: first",
        "hitPolicy=FIRST",
        "Hit policy,first,checked",
        "Fees,Hit policy: F",
    ];
    for row in rows {
        let model = sheet(&format!("{row}\na,b,out: r\n< 5,-,1\n-,-,2"));
        assert_eq!((model.tables()[0].policy, model.rule_count()), (HitPolicy::First, 2), "{row}");
    }
}

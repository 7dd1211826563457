use fewest_logic::Value;
use fewest_model::Group;

use super::{allowed, assert_refused, declared, meaning, space, text, warnings};

const TEXT: &str = r#"[System]
Name: sample
[Parameter]
os (enum) : linux, [mac] -- the default
n (int) : 1..2 ; none
on (Boolean) : TRUE, FALSE
[Relation]
R1 : (os, on, 2)
[Constraint]
C1: os = "mac" => n < 2 && on
[Test Set]
n,os,on
2,linux,*
"#;

const XML: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<System name="sample">
  <Parameters>
    <Parameter id="0" name="os" type="1">
      <values><value>linux</value><value>mac</value></values>
      <basechoices><basechoice>mac</basechoice></basechoices>
    </Parameter>
    <Parameter id="1" name="n" type="0">
      <values><value>1</value><value>2</value></values>
      <invalidValues><invalidValue>none</invalidValue></invalidValues>
    </Parameter>
    <Parameter id="2" name="on" type="2"><values><value>TRUE</value><value>FALSE</value></values></Parameter>
  </Parameters>
  <OutputParameters />
  <Relations>
    <Relation Strength="2" Default="false"><Parameter name="os"/><Parameter name="on"/></Relation>
  </Relations>
  <Constraints><Constraint text="os = &quot;mac&quot; =&gt; n &lt; 2 &amp;&amp; on"/></Constraints>
  <Testset doi="2">
    <Testcase TCNo="0"><Value>1</Value><Value>2</Value><Value>linux</Value><Value>*</Value></Testcase>
  </Testset>
  <Header><Value/><Value>n</Value><Value>os</Value><Value>on</Value></Header>
</System>"#;

#[test]
fn every_section_is_read() {
    let space = space(TEXT);
    assert_eq!(space.domains()[1], [Value::Int(1), Value::Int(2), text("none")]);
    assert_eq!((space.parameters[0].default, space.parameters[1].choices[2].is_negative), (1, true));
    assert_eq!(space.groups, [Group { parameters: vec![0, 2], strength: Some(2), is_submodel: false }]);
    assert_eq!(space.seeds, [[Some(0), Some(1), None]]);
    assert!(allowed(&space).ends_with("linux none FALSE, mac 1 TRUE"));
}

#[test]
fn xml_says_the_same_as_text() {
    assert_eq!(meaning(space(XML)), meaning(space(TEXT)));
    assert_eq!(space(&XML.replace("\"2\" Default=\"false", "\"3\" Default=\"true")).strength, Some(3));
}

#[test]
fn values_may_look_like_comments() {
    assert_eq!(declared(&space("[Parameter]\nflag : --all, --none, a--b")), "flag: --all --none a--b");
}

#[test]
fn a_value_that_matches_nothing_is_a_warning() {
    assert_eq!(warnings(&TEXT.replace("\"mac\"", "\"max\"")), ["10:10 `os` has no value `max` (did you mean `mac`?)"]);
    assert_eq!(
        warnings(&TEXT.replace("2,linux", "2,linus")),
        ["13:3 `os` has no value `linus` (did you mean `linux`?)"]
    );
}

#[test]
fn mistakes_are_named() {
    assert_refused(&TEXT.replace("[Constraint]", "[Constrant]"), "did you mean `Constraint`?");
    assert_refused(&TEXT.replace("(os, on", "(oss, on"), "8:7 there is no parameter `oss`");
    assert_refused(&TEXT.replace("1..2", "one"), "5:11 expected a number");
    assert_refused(&TEXT.replace("1..2", "1..2000000000"), "the limit is 65533");
    assert_refused(&TEXT.replace("2,linux,*", "2,linux"), "2 values, but there are 3 columns");
    assert_refused(&XML.replace("&amp; on", "&amp; off"), "18:81 there is no parameter `off`");
    assert_refused(&XML.replace("</Parameters>", ""), "not well-formed XML");
    for element in ["<a>", "<a>/>", "<a b='/>'>", "<a><!-- </a> -->"] {
        assert_refused(&format!("<System>{}", element.repeat(50_000)), "nested deeper");
    }
}

//! What C++ means, and what is made of C++ that cannot be interpreted.

use fewest_machines::machine::Machine;

use super::{art, drive, outcome};

/// A capsule that runs `action` on `p.go(3)`. `put(x)` sends a number.
fn machine(members: &str, action: &str) -> Machine {
    art(&format!(
        "protocol P {{ in go(`int`); out n(`long`), text(`std::string`), real(`double`); }};
         capsule C {{ behavior port p : P; behavior port log : Log;
             [[rt::decl]] `int a = 1, b = 2; void put(long value) {{ p.n(value).send(); }} {members}`
             statemachine {{ state S {{ on p.go `{action}`; }}; initial -> S; }}; }};"
    ))
}

#[track_caller]
fn check(members: &str, action: &str, expected: &str) {
    let machine = machine(members, action);
    let found = outcome(&machine, &drive(&machine, &[], &["p.go 3"])[1]);
    let found = ["p.n(", "p.text(", "p.real(", ")"].iter().fold(found, |found, noise| found.replace(noise, ""));
    assert_eq!(found, expected, "{action}\n{:#?}", machine.opaque);
}

#[test]
fn numbers_have_their_widths() {
    check(
        "",
        "unsigned u = 0; put(u - 1); put(-1 < u); put(uint8_t(300)); put((signed char)200); put(-7 / 2); put(-7 % 2);",
        "4294967295 0 44 -56 -3 -1",
    );
    check(
        "",
        "put(0xFFFFFFFF + 1); put(4294967295 + 1); put(010 + 0b11 + 1'000); put('a'); put(sizeof(short)); put(int(2.9));",
        "0 4294967296 1011 97 2 2",
    );
    check(
        "",
        "p.real(1 / 2 + 0.5f).send(); p.real(std::pow(2, *rtdata)).send(); put(std::max(a, b)); put((int32_t)-*rtdata);",
        "0.5 8.0 2 -3",
    );
}

#[test]
fn undefined_behaviour_is_a_fault() {
    check("", "a = INT_MAX; a += *rtdata;", "an integer overflows");
    check("", "put(a / (*rtdata - 3));", "an integer is divided by zero");
    check("int list[3] = {};", "list[*rtdata] = 1;", "an index is out of range");
    check("", r#"ASSERT(a == b, "they differ");"#, "an assertion fails: they differ");
}

#[test]
fn structures_are_built_and_copied() {
    let types = "struct Point { int x = 5, y; int sum() const { return x + y; } void move(int by) { x += by; } };
        struct Line : Point { Point end; Line(int y0) : end{1, 2} { y = y0; } };
        typedef struct { int values[2]; } Pair; Point home{7, 8};";
    check(
        types,
        "Point q = home; q.move(1); home.move(2); put(q.sum()); put(home.x); Point r; put(r.x); put(r.y);",
        "16 9 5 ?",
    );
    check(
        types,
        "Line l(4); put(l.sum() + l.end.sum()); Point cut = l; put(cut.y); put(Point().y); Point d{.y = 3}; put(d.sum());",
        "12 4 0 8",
    );
    check(
        types,
        "Pair s = {{1, 2}}; for (auto &v : s.values) v *= 10; put(s.values[1]); std::array<int, 2> t{3, 4}; put(t[1] + t.size());",
        "20 6",
    );
}

#[test]
fn references_and_pointers_reach_their_objects() {
    let functions = "void twice(int &x) { x *= 2; put(a); } void set(int *x, int to = 9) { *x = to; } void both(int &x, int &y) { x++; y++; }";
    check(
        functions,
        "twice(a); int local = 4; twice(local); put(local); set(&local); put(local); both(local, local); put(local);",
        "2 2 8 9 11",
    );
    check(
        "int list[3] = {1, 2, 3};",
        "int i = 0; int &r = list[i++]; r += 10; const int *q = &a; a = 6; put(list[0]); put(*q + i);",
        "11 7",
    );
}

#[test]
fn functions_overload_and_recurse() {
    let functions = "int f(int) { return 1; } int f(double) { return 2; } int f(const std::string &) { return 3; }
        int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); } int next() { static int count = 10; return count++; }";
    check(
        functions,
        r#"put(f('c')); put(f(1.f)); put(f("s")); put(factorial(5)); put(next()); put(next());"#,
        "1 2 3 120 10 11",
    );
}

#[test]
fn names_are_found_through_scopes_and_macros() {
    let members = "enum Color { RED = 2, GREEN, BLUE = GREEN * 2 }; enum class Size : uint8_t { S, L }; using Count = unsigned short;
        static constexpr int LIMIT = BLUE + 1;\n#define TWICE(x) ((x) * 2)\n#define SEND put(TWICE(TWICE(a)))\n";
    check(
        members,
        "put(LIMIT); put((int)Size::L); put(Count(-1)); put(C::GREEN); SEND; int a = 9; put(a + this->a);",
        "7 1 65535 3 4 10",
    );
    let macros = "\n#define SAY(x, ...) p.text(#x, ##__VA_ARGS__).send()\n#define GLUE(x) x ## data\n";
    check(macros, "SAY(a); put(*GLUE(rt));", "a 3");
    check("", "\n#if 0\nput(1);\n#else\nput(2);\n#endif\n#ifdef FAST\na = 5;\n#endif\nput(a); put(b);", "2 ? 2");
}

#[test]
fn texts_are_joined_and_compared() {
    let action = r#"std::string s = "a" "b"; s += 'c'; s.append("\x41"); p.text(s.substr(1)).send(); put(s.size()); put(s == "abcA");
        char buffer[8]; strcpy(buffer, s.c_str()); put(strcmp(buffer, "abcA") == 0); s.clear(); put(s.empty());"#;
    check("", action, "bcA 4 1 1 1");
}

#[test]
fn containers_keep_their_items_in_order() {
    let members =
        "struct Job { int id; }; std::queue<Job> jobs; std::stack<int> undo; std::vector<short> sizes = {5, 6};";
    check(
        members,
        "jobs.push({*rtdata}); jobs.push(Job{4}); jobs.pop(); put(jobs.front().id); put(jobs.size());",
        "4 1",
    );
    check(members, "undo.push(1); undo.push(2); undo.pop(); put(undo.top()); undo.pop(); put(undo.empty());", "1 1");
    check(members, "sizes.push_back(65536); sizes[0]++; sizes.back()--; for (int size : sizes) put(size);", "6 6 -1");
    check(members, "jobs.pop();", "an index is out of range");
    check(
        members,
        "sizes.erase(sizes.begin()); put(sizes[0]); std::vector<int> three(3, 0); put(three.size());",
        "? ?",
    );
}

#[test]
fn a_class_has_its_own_operators() {
    let members = "struct Money { int cents; bool operator<(const Money &other) const { return cents > other.cents; }
        Money operator*(int times) const { return {cents * times}; } };";
    check(members, "Money one{1}; put(one * 3 < one); put((one * 3).cents); put(one == one);", "1 3 ?");
}

#[test]
fn logging_makes_nothing_opaque() {
    let action = r#"char line[40]; sprintf(line, "%d", rand()); log.log(line); std::cout << getName() << a++ << std::endl;
        if (file.is_open()) file << time(0); note("x"); long j = 0; for (long i = 0; i < 100000000; i++) j += i; printf("%ld", j); put(a);"#;
    let members = "std::ofstream file; void note(const char *text) { Log::out << getIndex() << text << Log::endl; }";
    check(members, action, "2");
    assert_eq!(machine(members, action).opaque_transitions(), [0; 0]);
}

#[test]
fn unknown_code_spoils_only_what_it_can_reach() {
    check("", "a = rand(); put(a); put(b);", "? 2");
    check("", "mystery(a); put(a); put(b);", "? 2");
    check("", "mystery(a + 1); put(a);", "1");
    check("", "if (mystery()) a = 5; put(a); put(b);", "? 2");
    check("", "if (mystery()) put(a); put(b);", "2 ...");
    check(
        "std::set<int> all;",
        "all.insert(a); for (int i = 0; i < 2; i++) all[i] = b; put(a + b); put(all.size());",
        "3 ?",
    );
    check("int unset;", "put(unset); unset = 4; put(unset);", "? 4");
    check("", "try { a = 7; } catch (...) { } put(a); put(b);", "? 2");
    check("", "std::string s = \"ab\"; s.insert(0, \"x\"); p.text(s).send();", "?");
}

#[test]
fn an_address_that_escapes_may_be_written_by_any_later_unknown_code() {
    check("int *kept;", "kept = &a; a = 3; *kept = 4; put(a); put(b);", "? 2");
    check("", "int x = 1, y = 2; int *q = &x; q = &y; *q = 5; put(x); put(y); put(a);", "? ? 1");
    check("void fill(int *to) { *to++ = 7; }", "int x[2] = {1, 2}; fill(x); put(x[0]); put(b);", "? 2");
    check("", "watch(&a); a = 3; poll(); put(a); put(b);", "? 2");
    check("", "auto bump = [&] { a++; }; a = 3; bump(); put(a); put(b);", "? 2");
    check("int &pick() { return a; }", "pick() = 5; put(a); put(b);", "? 2");
    check("", "(*rtdata > 2 ? a : b) = 5; put(a);", "?");
}

#[test]
fn code_that_may_be_the_capsules_own_may_do_anything() {
    check("void elsewhere();", "elsewhere(); put(b);", "? ...");
    check("", "UNSEEN_MACRO(1); put(b);", "? ...");
    check("template <class T> void generic(T) { b = 0; }", "generic(1); put(b);", "? ...");
    check("Helper *helper;", "helper = new Helper(this); b = 2; helper->run(); put(b);", "? ...");
    check("", "goto end; put(1); end: ;", "...");
}

#[test]
fn what_is_too_deep_or_too_large_is_opaque() {
    let nested = |open: &str, middle: &str, close: &str| format!("{}{middle}{}", open.repeat(5000), close.repeat(5000));
    for deep in [
        nested("(", "b", ")"),
        nested("-", "b", ""),
        nested("b + ", "b", ""),
        nested("f(", "b", ")"),
        nested("b[", "b", "]"),
    ] {
        check("", &format!("a = {deep}; put(a);"), "?");
    }
    check("", &format!("{} put(a);", nested("{", "a = 5;", "}")), "?");
    check("", &format!("put({}b);", "b + ".repeat(120)), "242");
    check("int huge[100000][100000];", "huge[0][0] = 1; put(huge[0][0]);", "?");
    let doubling: String = (0..30).map(|at| format!("\n#define M{} M{at} + M{at}\n", at + 1)).collect();
    assert_eq!(machine(&doubling, "a = M30; put(a);").opaque_transitions().len(), 1);
    check(
        "struct Loop { Loop inner; int x; }; typedef Back Forth; typedef Forth Back; static const int X = X + 1;",
        "Forth f = 1; put(f); put(X);",
        "? ?",
    );
}

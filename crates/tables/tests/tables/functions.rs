//! The built-in functions of FEEL, with the values that the specification's definitions give.

use super::{outputs, sheet};

#[test]
fn each_function_has_its_value() {
    let cases = [
        ("[abs(-1.5), floor(-1.5), ceiling(-1.5), floor(1.57, 1), ceiling(1.51, 1)]", "[1.5,-2,-1,1.5,1.6]"),
        ("[decimal(3.5, 0), round up(-4.1, 0), round down(-4.9, 0)]", "[4,-5,-4]"),
        ("[round half up(-4.5, 0), round half down(-4.5, 0), round half down(4.51, 0)]", "[-5,-4,5]"),
        ("[modulo(-7, 3), modulo(7, -3), modulo(7, 0), sqrt(49), sqrt(-1)]", "[2,-2,null,7,null]"),
        ("[decimal(exp(2), 3), decimal(log(20), 3), odd(-3), even(-3)]", "[7.389,2.996,true,false]"),
        (
            "[min(4, 2, 9), max([4, 2, 9]), sum([]), mean(1, 2, 6), product(2, 3, 5), count([1, [2, 3]])]",
            "[2,9,null,3,30,2]",
        ),
        ("[median(9, 1, 4, 7, 2), median([9, 1, 4, 7, 2, 5]), median([])]", "[4,4.5,null]"),
        (
            "[all([true, null]), all([false, null]), all([]), any([true, null]), any([])]",
            "[null,false,true,true,false]",
        ),
        ("[list contains([1, 2], 2), append([1], [2], 3), concatenate([1], [1, 2])]", "[true,[1,[2],3],[1,1,2]]"),
        ("[union([3, 1], [1, 2]), distinct values([2, 1, 2]), reverse([1, 2])]", "[[3,1,2],[2,1],[2,1]]"),
        (
            "[sublist([4, 5, 6], 2), sublist([4, 5, 6], -2, 1), index of([4, 5, 4], 4), [4, 5][-1]]",
            "[[5,6],[5],[1,3],5]",
        ),
        (
            r#"[string(1.5), number("1 000,5", " ", ","), string length("né"), lower case("É")]"#,
            r#"["1.5",1000.5,2,"é"]"#,
        ),
        (
            r#"[substring("héllo", 2, 3), substring("hello", -2), substring before("a-b-c", "-")]"#,
            r#"["éll","lo","a"]"#,
        ),
        (
            r#"[substring after("a-b-c", "-"), contains("abc", "b"), starts with("abc", "b"), ends with("abc", "c")]"#,
            r#"["b-c",true,false,true]"#,
        ),
        (r#"[split("a, b,c", ", ?"), string join(["a", null, "b"], "+")]"#, r#"[["a","b","c"],"a+b"]"#),
        ("[date(2024, 2, 29), date(2023, 2, 29), time(7, 5, 0)]", r#"["2024-02-29",null,"07:05:00"]"#),
        (r#"date and time(date("2024-05-06"), time("07:08:09"))"#, r#""2024-05-06T07:08:09""#),
        (r#"years and months duration(date("2020-03-20"), date("2022-08-19"))"#, r#""P2Y4M""#),
        (r#"years and months duration(date("2022-08-19"), date("2020-03-19"))"#, r#""-P2Y5M""#),
        (
            r#"[day of year(@"2024-03-01"), day of week(@"2024-03-01"), month of year(@"2024-03-01")]"#,
            r#"[61,"Friday","March"]"#,
        ),
    ];
    for (expression, value) in cases {
        assert_eq!(outputs(&sheet(&format!("a\tr\n-\t{expression}")), "{}"), format!(r#"{{"r":{value}}}"#));
    }
}

pub static K: std::sync::LazyLock<[i64; 26]> = std::sync::LazyLock::new(|| {
    std::array::from_fn(|i| std::env::var(format!("K{}", (b'A' + i as u8) as char)).map_or(-1, |v| v.parse().unwrap()))
});
#[inline]
pub fn k(name: char, default: i64) -> i64 {
    let v = K[(name as u8 - b'A') as usize];
    if v < 0 { default } else { v }
}

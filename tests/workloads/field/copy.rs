// Copies the file "in" to the given path.
fn main() {
    std::fs::copy("in", std::env::args().nth(1).unwrap()).unwrap();
}

//! Links the elementary functions of Windows' own C library in place of MinGW's.
//!
//! MinGW's use the x87 unit, whose precision is set for each thread, and differs between a MinGW
//! program's first thread and the rest. The number of threads would then change the results.

#[allow(dead_code, reason = "the methods of f64 call them")]
#[link(name = "ucrtbase", kind = "raw-dylib")]
unsafe extern "C" {
    fn exp(x: f64) -> f64;
    fn exp2(x: f64) -> f64;
    fn expm1(x: f64) -> f64;
    fn log(x: f64) -> f64;
    fn log1p(x: f64) -> f64;
    fn log2(x: f64) -> f64;
    fn pow(x: f64, y: f64) -> f64;
    fn sin(x: f64) -> f64;
    fn cos(x: f64) -> f64;
}
